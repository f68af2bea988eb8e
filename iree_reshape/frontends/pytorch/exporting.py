"""Exports a module as it is, with whatever it takes and returns."""

import inspect
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.export import Dim, ExportedProgram
from torch.utils import _pytree as pytree

from iree_reshape.frontends.pytorch.tensors import to_torch
from iree_reshape.support.errors import InputError, UsageError, did_you_mean

_CONSTANTS = bool | int | float | str | torch.dtype | torch.device | None
Path = tuple[str | int, ...]


class Exported(NamedTuple):
    program: ExportedProgram
    inputs: Sequence[str]
    outputs: Sequence[str]
    size_names: Mapping[tuple[str, int], str]
    """By input and dim."""
    smallest: Callable[[], Mapping[Any, int]] = dict
    """For each symbol, the least size at which the program does what its module does. It runs the module."""


def describe_program(program: ExportedProgram) -> Exported:
    spec = program.call_spec.out_spec
    results, _ = pytree.tree_flatten_with_path(pytree.tree_unflatten([0] * spec.num_leaves, spec))
    inputs = [x.arg.name for x in program.graph_signature.input_specs if x.kind.name == "USER_INPUT"]
    return Exported(program, inputs, [_output_name(_plain(path)) for path, _ in results], {})


def export_module(module: torch.nn.Module, example_inputs: Any, dynamic_shapes: Any) -> Exported:
    flat = _Flat(module, _bind(module, example_inputs))
    sizes, examples, spec = _sizes_by_argument(flat.call, dynamic_shapes), {}, {}
    names: dict[tuple[str, int], str] = {}
    for name, example in flat.examples.items():
        dims = _dynamic_dims(_at(sizes, flat.paths[name]), example.ndim, name)
        # A name, as torch.onnx.export takes it, leaves the bounds for the export to find.
        spec[name] = {dim: Dim.DYNAMIC if isinstance(size, str) else size for dim, size in dims.items()}
        names |= {
            (name, dim): x if isinstance(x, str) else getattr(x, "__name__", "") for dim, x in dims.items()
        }
        # A size of 1 can't be traced as dynamic. And without a copy, one tensor given twice is one input.
        examples[name] = example.repeat(
            [1 + (n == 1 and dim in dims and dims[dim] != Dim.AUTO) for dim, n in enumerate(example.shape)]
        )
    try:
        with torch.no_grad():
            program = torch.export.export(flat, (examples,), dynamic_shapes=(spec,), strict=False)
    except Exception as error:
        reason = f"{type(error).__name__}: " + str(error).strip().partition("\n\n")[0]
        raise InputError(f"torch.export can't export the module: {reason}") from error
    smallest = partial(_smallest_sizes, flat, program, examples, names)
    return describe_program(program)._replace(inputs=list(examples), size_names=names, smallest=smallest)


@torch.no_grad()
def _smallest_sizes(
    flat: "_Flat",
    program: ExportedProgram,
    examples: Mapping[str, torch.Tensor],
    names: Mapping[tuple[str, int], str],
) -> dict[Any, int]:
    """The trace misses a branch for a size of 1 or 0, so each is tried."""
    placeholders = program.graph.find_nodes(op="placeholder")[-len(examples) :]
    shapes = {name: node.meta["val"].shape for name, node in zip(examples, placeholders, strict=False)}
    # The export may not see that two are one, such as the batch of the tokens and that of their mask.
    groups: dict[str | int, set[Any]] = {}
    for (name, dim), label in names.items():
        if isinstance(size := shapes[name][dim], torch.SymInt) and size.node.expr.is_Symbol:
            groups.setdefault(label or examples[name].shape[dim], set()).add(size.node.expr)

    def agree(symbols: set[Any], value: int) -> bool:
        def cut(size: Any) -> slice:
            varies = isinstance(size, torch.SymInt) and size.node.expr.free_symbols & symbols
            return slice(int(size.node.expr.subs(dict.fromkeys(symbols, value))) if varies else None)

        def run(function: Any) -> Any:
            return function({name: x[tuple(map(cut, shapes[name]))].clone() for name, x in examples.items()})

        try:
            wanted, traced = run(flat), run(program.module(check_guards=False))
            torch.testing.assert_close(traced, wanted, equal_nan=True, rtol=1e-3, atol=1e-4)
        except Exception:  # The module may refuse such a size in any way.
            return False
        return True

    smallest: dict[Any, int] = {}
    for symbols in groups.values():
        smallest |= dict.fromkeys(symbols, 2 if not agree(symbols, 1) else 1 if not agree(symbols, 0) else 0)
    return smallest


class _Flat(torch.nn.Module):
    """Takes and returns only tensors. Any other argument is a constant, and any other result is left out."""

    def __init__(self, module: torch.nn.Module, call: inspect.BoundArguments) -> None:
        super().__init__()
        self.module, self.call = module, call
        found, self._structure = pytree.tree_flatten_with_path(dict(call.arguments))
        self._leaves: list[tuple[str, Any]] = []
        self.examples: dict[str, torch.Tensor] = {}
        self.paths: dict[str, Path] = {}
        for keys, leaf in found:
            path = _plain(keys)
            is_keyword = call.signature.parameters[str(path[0])].kind is inspect.Parameter.VAR_KEYWORD
            name = _unused("_".join(map(str, path[is_keyword:])), self.paths)
            if isinstance(leaf, torch.Tensor | np.ndarray):
                self.examples[name] = to_torch(leaf) if isinstance(leaf, np.ndarray) else leaf.detach()
                self.paths[name] = path
            elif not isinstance(leaf, _CONSTANTS):
                raise UsageError(f"the example input '{name}' is a {type(leaf).__name__}; give tensors")
            self._leaves.append((name, leaf))

    def forward(self, inputs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        leaves = [inputs[name] if isinstance(x, torch.Tensor | np.ndarray) else x for name, x in self._leaves]
        call = inspect.BoundArguments(self.call.signature, pytree.tree_unflatten(leaves, self._structure))
        results: dict[str, torch.Tensor] = {}
        for path, tensor in _tensors_in(self.module(*call.args, **call.kwargs)):
            results[_unused(_output_name(path), results)] = tensor
        return results


def _unused(name: str, taken: Container[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _bind(module: torch.nn.Module, examples: Any) -> inspect.BoundArguments:
    if examples is None:
        raise UsageError("a torch.nn.Module needs example inputs: compile(module, (x, y))")
    signature = inspect.signature(module.forward)
    try:
        if isinstance(examples, Mapping):
            return signature.bind(**examples)
        return signature.bind(*examples if isinstance(examples, tuple | list) else [examples])
    except TypeError as error:
        takes = ", ".join(signature.parameters)
        raise UsageError(f"the example inputs don't fit forward({takes}): {error}") from None


def _sizes_by_argument(call: inspect.BoundArguments, dynamic_shapes: Any) -> Mapping[str, Any]:
    try:
        if isinstance(dynamic_shapes, tuple | list):
            if call.kwargs or len(call.arguments) == len(dynamic_shapes) != len(call.args):
                return dict(zip(call.arguments, dynamic_shapes, strict=True))
            return call.signature.bind_partial(*dynamic_shapes).arguments
        known = [*call.arguments, *call.kwargs]
        for name in (name for name in dynamic_shapes or {} if name not in known):
            raise UsageError(f"dynamic_shapes names no input with '{name}'; {did_you_mean(str(name), known)}")
        return call.signature.bind_partial(**dynamic_shapes or {}).arguments
    except (TypeError, ValueError):
        raise UsageError(
            "dynamic_shapes must be a dict by input name, or a tuple with an entry for each"
        ) from None


def _at(tree: Any, path: Path) -> Any:
    for key in path:
        items = dict(enumerate(tree)) if isinstance(tree, tuple | list) else tree
        tree = items.get(key) if isinstance(items, Mapping) else None
    return tree


def _dynamic_dims(sizes: Any, rank: int, name: str) -> dict[int, Any]:
    found = dict(enumerate(sizes)) if isinstance(sizes, tuple | list) else sizes or {}
    if not isinstance(found, Mapping) or any(dim not in range(-rank, rank) for dim in found):
        raise UsageError(
            f"dynamic_shapes must give '{name}' sizes by dim, from 0 to {rank - 1}, not {sizes!r}"
        )
    return {dim % rank: size for dim, size in found.items() if not _is_static(size)}


def _is_static(size: Any) -> bool:
    return size is None or isinstance(size, int) or size == Dim.STATIC


def _tensors_in(value: Any, path: Path = ()) -> Iterable[tuple[Path, torch.Tensor]]:
    items: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, torch.Tensor):
        yield path, value
    elif isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, tuple | list):
        items = zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    elif is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in fields(value))
    for key, item in items:
        yield from _tensors_in(item, (*path, key))


def _plain(keys: Sequence[Any]) -> Path:
    return tuple(getattr(key, fields(key)[0].name) for key in keys)


def _output_name(path: Path) -> str:
    name = "_".join(map(str, path))
    return name if path and isinstance(path[0], str) else f"output{name or 0}"
