"""A graph as torch.compile traces it, whose inputs and outputs may also be numbers."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.fx import GraphModule, Node

from iree_reshape.frontends.pytorch.tensors import to_torch

aten = torch.ops.aten
_NUMBERS = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}


class TracedGraph:
    """`inputs` and `outputs` are the positions of those that the compiled model takes and returns."""

    def __init__(self, module: GraphModule) -> None:
        self.module = GraphModule(module, copy.deepcopy(module.graph))
        self._graph = self.module.graph
        self._given = self._graph.find_nodes(op="placeholder")
        self._start = self._given[-1].next if self._given else None
        self._returned = list(self._graph.output_node().args[0])
        self._is_number = [isinstance(x, Node) and type(x.meta["val"]) in _NUMBERS for x in self._returned]
        self.outputs = [n for n, x in enumerate(self._returned) if isinstance(x, Node)]
        self._graph.output_node().args = (tuple(self._as_tensor(self._returned[n]) for n in self.outputs),)
        self.inputs = [n for n, node in enumerate(self._given) if self._keep_input(node)]

    def call(self, model: Callable[..., Any], *inputs: Any) -> list[Any]:
        arrays = model(*(inputs[n] for n in self.inputs))
        results = list(self._returned)
        for n, array in zip(
            self.outputs, [arrays] if isinstance(arrays, np.ndarray) else arrays, strict=True
        ):
            results[n] = array.item() if self._is_number[n] else to_torch(array)
        return results

    def _keep_input(self, node: Node) -> bool:
        """A size is read from a tensor that has it. Any other number is passed as a tensor."""
        value = node.meta.get("val")
        if isinstance(value, torch.Tensor):
            return True
        if node.users:
            with self._graph.inserting_before(self._start):
                size = self._size_like(value)
                number = size or self._graph.call_function(aten.item.default, (node,))
            number.meta["val"] = value
            node.replace_all_uses_with(number, lambda user: user is not number)
            node.meta["val"] = _scalar_like(value)
        if not (is_used := bool(node.users)):
            self._graph.erase_node(node)
        return is_used

    def _size_like(self, value: Any) -> Node | None:
        for node in self._graph.find_nodes(op="placeholder"):
            for dim, size in enumerate(getattr(node.meta.get("val"), "shape", ())):
                if isinstance(size, torch.SymInt) and size.node.expr == value.node.expr:
                    return self._graph.call_function(aten.sym_size.int, (node, dim))
        return None

    def _as_tensor(self, node: Node) -> Node:
        if type(value := node.meta["val"]) not in _NUMBERS:
            return node
        with self._graph.inserting_before(self._graph.output_node()):
            tensor = self._graph.call_function(
                aten.scalar_tensor.default, (node,), {"dtype": _NUMBERS[type(value)]}
            )
        tensor.meta["val"] = _scalar_like(value)
        return tensor


def _scalar_like(number: Any) -> torch.Tensor:
    with torch._subclasses.FakeTensorMode():
        return torch.empty((), dtype=_NUMBERS[type(number)])
