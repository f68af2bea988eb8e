"""Has PyTorch compute the ops on small or uniform constants, which IREE would fold, and often wrongly.

It takes `full(3, 2.5) * -2` for 4.6e19, and `full(3, 2.0) < 0` for true.
"""

import operator
from collections import ChainMap
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import GraphModule, Node, map_arg

aten = torch.ops.aten
FOLDABLE = 64
"""IREE folds no resource, so tensors of up to this many elements are plain constants."""


def fold_constants(module: GraphModule) -> None:
    known: dict[Node, Any] = {}
    with unset_fake_temporarily(), torch.no_grad():
        for node in list(module.graph.nodes):
            if node.op == "get_attr":
                value = operator.attrgetter(node.target)(module)
                known |= {node: value} if isinstance(value, Tensor) and value.numel() <= FOLDABLE else {}
            elif isinstance(value := _computed(node, known), tuple | list):
                known[node] = value
            elif isinstance(value, Tensor) and (constant := _constant(module, node, value)):
                node.replace_all_uses_with(constant[0], propagate_meta=True)
                known[constant[0]] = constant[1]


def _computed(node: Node, known: dict[Node, Any]) -> Any:
    op = node.target
    is_pure = isinstance(op, torch._ops.OpOverload) and not node.is_impure() and "empty" not in op.name()
    values = ChainMap(known, {x: _zeros_like(x) for x in _unread(node, known)})
    if (is_pure or op is operator.getitem) and all(values.get(x) is not None for x in node.all_input_nodes):
        with suppress(RuntimeError, IndexError):  # Such as a division by zero, on a path that is never taken.
            return op(*map_arg(node.args, values.get), **map_arg(node.kwargs, values.get))
    return None


def _unread(node: Node, known: dict[Node, Any]) -> list[Any]:
    """The operands of which only the shape and the type matter."""
    operands: list[Any] = list(node.args)
    if node.target is aten.full_like.default:
        return operands[:1]
    if node.target is aten.where.self and (condition := known.get(operands[0])) is not None:
        unchosen = [operands[2]] if condition.all() else [] if condition.any() else [operands[1]]
        return [x for x in unchosen if operands.count(x) == 1]
    return []


def _zeros_like(node: Node) -> Tensor | None:
    like = node.meta["val"]
    is_static = all(isinstance(size, int) for size in like.shape)
    return torch.zeros((), dtype=like.dtype).expand(like.shape) if is_static else None


def _constant(module: GraphModule, node: Node, value: Tensor) -> tuple[Node, Tensor] | None:
    """A node that gives `value`, and that value in little memory. None for a large one that varies."""
    if not value.numel() or value.is_complex():
        return None
    with module.graph.inserting_before(node):
        if value.numel() <= FOLDABLE:
            module.register_buffer(name := f"folded_{node.name}", value.contiguous())
            return module.graph.get_attr(name), value
        if not (value == (first := value[(0,) * value.ndim].clone())).all():
            return None
        arguments = list(value.shape), first.item()
        full = module.graph.call_function(aten.full.default, arguments, {"dtype": value.dtype})
        return full, first.expand(value.shape)
