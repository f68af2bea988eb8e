"""--report: a run as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from iree_reshape.bridge.workload import Workload
from iree_reshape.driver.remarks import Remark, group_by_cause
from iree_reshape.driver.results import PassResult
from iree_reshape.mlir.bindings import ir, iree_version, nested_ops
from iree_reshape.ops.families.linalg import infer_contraction
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Position
from iree_reshape.support.files import writing
from iree_reshape.version import __version__

if TYPE_CHECKING:
    from iree_reshape.check import Verdict

# Goes up when a field is removed or changes its meaning.
REPORT_VERSION = 1

Json = dict[str, Any]


def write_report(path: str, modules: Sequence[Json], **more: object) -> None:
    report = {
        "version": REPORT_VERSION,
        "tool_version": __version__,
        "iree_version": iree_version(),
        "modules": modules,
        **more,
    }
    with writing(path) as file:
        file.write(json.dumps(report, indent=2).encode() + b"\n")


def module_report(
    module: ir.Module,
    source: Source,
    results: Sequence[PassResult],
    workloads: Sequence[Workload],
    verdicts: Mapping[str, Sequence["Verdict"]],
) -> Json:
    return {
        "input": source.name,
        "passes": [_pass(*each, source) for each in zip(results, workloads, workloads[1:], strict=False)],
        "contractions": _contractions(module, source),
        **{name: [asdict(verdict) for verdict in verdicts.get(name, ())] for name in ("check", "proof")},
    }


def _pass(result: PassResult, before: Workload, after: Workload, source: Source) -> Json:
    return {
        "name": result.name,
        "reshapes_before": result.reshapes_before,
        "reshapes_after": result.reshapes_after,
        "bytes_moved_before": before.bytes_moved,
        "bytes_moved_after": after.bytes_moved,
        "operations_before": before.operations,
        "operations_after": after.operations,
        "ops_changed": result.ops_changed,
        "seconds": round(result.seconds, 6),
        "refusals": [_cause(group) for group in group_by_cause(result.remarks)],
        "remarks": [_remark(remark, source) for remark in result.remarks],
        "copies": [_copy(remark, source) for remark in _by_bytes(result.remarks)],
        "kernels": [x._asdict() | {"position": _position(x.position, source)} for x in after.kernels],
    }


def _cause(group: Sequence[Remark]) -> Json:
    first = group[0]
    return {
        "blocker": first.blocker,
        "reason": first.reason,
        "lifted_by": first.lifted_by,
        "count": len(group),
    }


def _remark(remark: Remark, source: Source) -> Json:
    return {
        "op": remark.op,
        "position": _position(remark.position, source),
        "blocker": remark.blocker,
        "blocker_position": _position(remark.blocker_position, source),
        "reason": remark.reason,
        "lifted_by": remark.lifted_by,
    }


def _by_bytes(remarks: Sequence[Remark]) -> list[Remark]:
    one_for_each_op = {remark.op_id: remark for remark in remarks if remark.moved}
    return sorted(one_for_each_op.values(), key=lambda remark: -remark.bytes_moved)


def _copy(remark: Remark, source: Source) -> Json:
    assert remark.moved is not None
    return _remark(remark, source) | remark.moved._asdict()


def _contractions(module: ir.Module, source: Source) -> list[Json]:
    return [
        {
            "op": op.name,
            "position": _position(Position.of(op.location), source),
            **{key: getattr(contraction, key) for key in ("batch", "m", "n", "k", "other", "sizes")},
        }
        for op in nested_ops(module.operation)
        if (contraction := infer_contraction(op))
    ]


def _position(position: Position | None, source: Source) -> Json | None:
    located = source.locate(position)
    return asdict(located) if located else None
