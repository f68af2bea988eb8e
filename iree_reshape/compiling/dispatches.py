"""Lists the dispatches of a module while it is built, so that a profile can say what each one is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from iree_reshape.bridge.blocks import computing_ops
from iree_reshape.bridge.read import BlockReader
from iree_reshape.compiling.manifest import Dispatch
from iree_reshape.core.storage import Pins
from iree_reshape.driver.remarks import Remark
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis import dispatches, executables
from iree_reshape.ops.analysis.size_formulas import SizeFormulas
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.planning.copies import TO_DESTINATION
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import Source
from iree_reshape.reporting.explaining import ranked_groups
from iree_reshape.support.diagnostics import Position
from iree_reshape.support.errors import InputError, OpFailure
from iree_reshape.support.formulas import UNKNOWN
from iree_reshape.targets.costs import operations

_COPIES_KEPT = 3
_LOOKS_UP = "it reads by computed indices, which no kernel does"
_ONLY_COPIES = "it only copies"
_NO_ROOT = "no kernel starts at its ops, and none beside them could take them in"


def printing_flags(folder: Path) -> list[str]:
    """With these, iree-compile leaves its IR in `folder` as soon as the dispatches are formed. No weights."""
    return [
        f"--mlir-print-ir-after={executables.FORMED_BY}",
        f"--mlir-print-ir-tree-dir={folder}",
        "--mlir-print-debuginfo",
        "--mlir-elide-elementsattrs-if-larger=16",
        "--mlir-elide-resource-strings-if-larger=0",
    ]


def read_dispatches(folder: Path, remarks: Sequence[Remark]) -> list[Dispatch]:
    """In program order. `remarks` are those of the last rewrite."""
    reasons = {x.position: x.explanation for x in reversed(remarks) if x.bytes_moved or not x.moved}
    with suppress(InputError, OpFailure):  # The module is as good without the list.
        for file in sorted(folder.rglob("*.mlir")):
            return list(_dispatches(parse(Source.of_file(file)), reasons))
    return []


def other_copies(listed: Sequence[Dispatch], remarks: Sequence[Remark]) -> list[str]:
    """IREE's runtime makes these itself, between the dispatches."""
    explained = {x.reason for x in listed} | {x.origins[0] for x in listed if x.origins and x.schedule}
    others = [x for x in remarks if x.bytes_moved and explained.isdisjoint([x.explanation, x.position])]
    return [f"{x.position}: {x.explanation}" for x, *_ in ranked_groups(others)[:_COPIES_KEPT]]


def _dispatches(module: ir.Module, reasons: dict[Position | None, str]) -> Iterator[Dispatch]:
    bodies, sizes = executables.executable_bodies(module), Sizes({})
    formulas = SizeFormulas(sizes)
    with module.context, ir.Location.unknown():
        for op in computing_ops(module):
            if op.name != catalog.DISPATCHES or catalog.in_initializer(op):
                continue
            name, origins = dispatches.kernel_name(op), Position.of_each(op.location)
            dispatch = Dispatch(
                name,
                catalog.entry_name(op),
                origins,
                dispatches.noted(op, dispatches.OPERATIONS),
                _bytes(dispatches.tensors_of(op), sizes, formulas),
                dispatches.noted(op, dispatches.SCHEDULE, ""),
                dispatches.noted(op, dispatches.PRODUCTS, "f32"),
                TO_DESTINATION.reason * (dispatches.COPIED in op.attributes),
            )
            if name in bodies:
                workload = [formulas.total([sizes.of(x)]) for x in dispatches.workload_of(op)]
                dispatch = _formed_by_iree(dispatch, bodies[name], workload, reasons)
            yield dispatch


def _formed_by_iree(
    dispatch: Dispatch, body: ir.Block, workload: Sequence[str], reasons: dict[Position | None, str]
) -> Dispatch:
    reader = BlockReader(body, Pins({}, {}))
    formulas = SizeFormulas(reader.sizes, workload)
    count = formulas.total(term for node in reader.graph.nodes for term in operations(node))
    ops, described = executables.computing_ops(body), {node.op for node in reader.graph.nodes}
    if any(op.block == body and op not in described for op in ops):
        count = UNKNOWN
    inner = [x for op in ops for x in Position.of_each(op.location)]
    # Like layers share one body, whose locations are those of the first.
    is_first = not dispatch.origins or dispatch.origins[0] in inner
    origins = list(dict.fromkeys([*dispatch.origins, *inner * is_first]))
    general = _LOOKS_UP if executables.looks_up(body) else _ONLY_COPIES if count == "0" else _NO_ROOT
    return replace(
        dispatch,
        origins=origins,
        operations=count,
        bytes=_bytes(executables.accessed_tensors(body), reader.sizes, formulas),
        reason=next((reasons[x] for x in origins if x in reasons), general),
    )


def _bytes(tensors: Sequence[ir.Value], sizes: Sizes, formulas: SizeFormulas) -> str:
    return formulas.bytes([(sizes.shape(x), element) for x in tensors if (element := sizes.element(x))])
