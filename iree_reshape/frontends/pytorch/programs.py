"""From a module or an exported program to what the build takes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from iree_reshape.frontends.imported import Imported, TensorInfo
from iree_reshape.frontends.pytorch.decompositions import decompositions
from iree_reshape.frontends.pytorch.exporting import describe_program, export_module
from iree_reshape.frontends.pytorch.graphs import FUNCTION, write_graph
from iree_reshape.frontends.pytorch.sizes import SizeNames
from iree_reshape.frontends.pytorch.tensors import numpy_dtype
from iree_reshape.frontends.pytorch.traced import TracedGraph
from iree_reshape.support.errors import InputError, UsageError

_FLAGS = ("--iree-input-type=torch", "--iree-input-demote-f64-to-f32=false")


def import_pytorch(model: Any, example_inputs: Any, dynamic_shapes: Any, folder: Path) -> Imported:
    """Writes a module, a program or a traced graph into `folder`, with its weights as they are now."""
    if isinstance(model, TracedGraph):  # torch.compile checks the sizes itself.
        inputs, outputs = [f"input{n}" for n in model.inputs], [f"output{n}" for n in model.outputs]
        return _import_graph(model.module, inputs, outputs, folder, {})[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # PyTorch warns itself of its own internals.
        if not isinstance(model, ExportedProgram):
            exported = export_module(model, example_inputs, dynamic_shapes)
        elif example_inputs is None and dynamic_shapes is None:
            exported = describe_program(model)
        else:
            raise UsageError(
                "an ExportedProgram has its shapes already; give no example_inputs or dynamic_shapes"
            )
        program = exported.program.run_decompositions(dict(decompositions()))
    graph, inputs, outputs = _with_weights(program, exported.inputs, exported.outputs)
    imported, sizes = _import_graph(graph, inputs, outputs, folder, exported.size_names)
    # Only now is it known that running the module does not change it.
    conditions = sizes.conditions(exported.program.range_constraints, exported.smallest())
    return replace(imported, conditions=conditions)


def _import_graph(
    module: GraphModule,
    inputs: Sequence[str],
    outputs: Sequence[str],
    folder: Path,
    size_names: Mapping[tuple[str, int], str],
) -> tuple[Imported, SizeNames]:
    """`module` takes and returns tensors, which have these names."""
    taken, returned = (
        dict(zip(names, (node.meta["val"] for node in nodes), strict=True))
        for names, nodes in (
            (inputs, module.graph.find_nodes(op="placeholder")),
            (outputs, module.graph.output_node().args[0]),
        )
    )
    sizes = SizeNames(taken, size_names)

    def describe(tensors: Mapping[str, torch.Tensor]) -> tuple[TensorInfo, ...]:
        return tuple(TensorInfo(name, sizes.shape(x), numpy_dtype(x.dtype)) for name, x in tensors.items())

    write_graph(module, path := folder / "model.mlirbc")
    return Imported(path, FUNCTION, describe(taken), describe(returned), _FLAGS), sizes


def _with_weights(
    program: ExportedProgram, inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[GraphModule, list[str], list[str]]:
    """Makes constants of the weights, and leaves out what is no tensor. No input is updated."""
    module, signature = program.graph_module, program.graph_signature
    if changed := list(signature.buffers_to_mutate.values()):
        raise InputError(
            f"the module changes its buffer '{changed[0]}'; if it is in training mode, call eval()"
        )
    graph, weights, names, kept = module.graph, program.state_dict | program.constants, iter(inputs), []
    for node, spec in zip(graph.find_nodes(op="placeholder"), signature.input_specs, strict=True):
        value = node.meta.get("val")
        if spec.kind.name != "USER_INPUT":
            setattr(module, node.name, weights[spec.target].detach())
            with graph.inserting_before(node):
                node.replace_all_uses_with(graph.create_node("get_attr", node.name), propagate_meta=True)
            graph.erase_node(node)
        elif (name := next(names)) and isinstance(value, torch.Tensor):
            kept.append(name)
        elif node.users:
            raise InputError(f"the input '{name}' is a number that may vary; make it a tensor")
        else:
            graph.erase_node(node)
    specs = zip(graph.output_node().args[0], signature.output_specs, strict=True)
    results = zip(outputs, (node for node, spec in specs if spec.kind.name == "USER_OUTPUT"), strict=True)
    tensors = [
        (name, x) for name, x in results if isinstance(x, Node) and isinstance(x.meta["val"], torch.Tensor)
    ]
    if not tensors:
        raise InputError("the module returns no tensor")
    graph.output_node().args = (tuple(node for _, node in tensors),)
    return module, kept, [name for name, _ in tensors]
