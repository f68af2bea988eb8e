"""From a graph of ATen ops to MLIR in the Torch dialect."""

import operator
import re
from pathlib import Path
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from iree_reshape.frontends.pytorch.decompositions import is_known, torch_context
from iree_reshape.frontends.pytorch.folding import FOLDABLE, fold_constants
from iree_reshape.frontends.pytorch.repairs import MASKS
from iree_reshape.frontends.pytorch.tensors import to_numpy
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import bindings_module
from iree_reshape.support.diagnostics import Diagnostic, Position
from iree_reshape.support.errors import InputError

aten = torch.ops.aten
FUNCTION = "main"
# The importer gives these other names.
_SIZES = (aten.sym_size.int, aten.sym_numel.default, aten._local_scalar_dense.default)
# IREE takes their windows for equal ones.
_WRONG = (aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)
# iree-compile never finishes on a mask.
_TAKE_MASKS = (aten.index.Tensor, aten.index_put.default)
_ASSERT = aten._assert_scalar.default
_FRAME = re.compile(r'File "([^"]+)", line (\d+)')


def write_graph(module: GraphModule, path: Path) -> None:
    """Its inputs and its outputs are tensors."""
    importer, context = bindings_module("extras.fx_importer"), torch_context()
    fold_constants(module)
    # Other ops with no result only say what the export has seen already.
    module.graph.eliminate_dead_code(lambda node: node.op != "call_function" or node.target is _ASSERT)
    _spell_out_size_ops(module.graph)
    for node in module.graph.nodes:
        if problem := _why_unsupported(node, context):
            raise InputError(Diagnostic("error", problem, _position(node)))
    hooks = type("Hooks", (_Weights, importer.FxImporterHooks), {})(importer)
    fx = importer.FxImporter(context=context, hooks=hooks)
    try:
        function = fx.import_graph_module(module, func_name=FUNCTION)
        # No dynamic size is 1 in order to be broadcast.
        function.attributes["torch.assume_strict_symbolic_shapes"] = ir.UnitAttr.get(context)
        fx.module_op.verify()
    except Exception as error:
        reason = str(error).strip().partition("\n note: ")[0]
        raise InputError(f"IREE can't import the module: {type(error).__name__}: {reason}") from error
    with open(path, "wb") as file:
        fx.module_op.write_bytecode(file)


def _spell_out_size_ops(graph: Graph) -> None:
    """IREE has no `%` and no `float` for sizes."""

    def computed(function: Any, *operands: Any) -> Node:
        node = graph.call_function(function, operands)
        node.meta["val"] = function(*(x.meta["val"] if isinstance(x, Node) else x for x in operands))
        return node

    for node in graph.find_nodes(op="call_function", target=operator.mod):
        with graph.inserting_before(node):
            whole = computed(operator.mul, computed(operator.floordiv, *node.args), node.args[1])
            node.replace_all_uses_with(computed(operator.sub, node.args[0], whole))
        graph.erase_node(node)
    for node in graph.find_nodes(op="call_function", target=torch.sym_float):
        node.target, node.args = operator.truediv, (*node.args, 1)


def _why_unsupported(node: Node, context: ir.Context) -> str | None:
    op = node.target
    if not isinstance(op, torch._ops.OpOverload) or op in _SIZES:
        return None
    if torch.Tag.nondeterministic_seeded in op.tags:
        return f"{op} makes random numbers; if the module is in training mode, call eval()"
    if op in _TAKE_MASKS and any(x and x.meta["val"].dtype in MASKS for x in node.args[1]):
        return f"IREE can't build {op} with a mask; use torch.where"
    return None if is_known(op, context) and op not in _WRONG else f"IREE has no {op}"


def _position(node: Node) -> Position | None:
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    return Position.of("".join(f'"{file}":{line}:0' for file, line in reversed(frames)))


class _Weights:
    """Makes each a resource that shares the tensor's memory. The importer's own way copies it."""

    def __init__(self, importer: Any) -> None:
        self._importer = importer
        self._seen: dict[object, tuple[torch.Tensor, ir.Attribute]] = {}
        """A tensor is kept, or another could get its address."""

    def resolve_literal(self, nodes: Any, literal: Any, _info: Any = None) -> ir.Value | None:
        if not isinstance(literal, torch.Tensor) or not literal.numel():
            return None
        key = literal.data_ptr(), literal.shape, literal.stride(), literal.dtype
        if key not in self._seen:
            self._seen[key] = literal, self._elements(literal)
        type_, value = nodes._cc.tensor_to_vtensor_type(literal), self._seen[key][1]
        return ir.Operation.create("torch.vtensor.literal", [type_], attributes={"value": value}).result

    def _elements(self, tensor: torch.Tensor) -> ir.Attribute:
        data, type_ = (
            to_numpy(tensor).reshape(-1).view("uint8"),
            self._importer.create_mlir_tensor_type(tensor),
        )
        if tensor.numel() <= FOLDABLE:
            return ir.Attribute.parse(f'dense<"0x{data.tobytes().hex()}"> : {type_}')
        name = f"weight{len(self._seen)}"
        return ir.DenseResourceElementsAttr.get_from_buffer(data, name, type_, tensor.itemsize)
