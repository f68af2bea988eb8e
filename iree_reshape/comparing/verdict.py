"""Says which build is wrong: by the source if there is one, and otherwise by IREE alone."""

from typing import NamedTuple

from iree_reshape.check.snapshot.elements import Array
from iree_reshape.check.snapshot.program import Program
from iree_reshape.comparing.agreement import Outcome, Tolerance, judge
from iree_reshape.ops.catalog import ALIAS

Outputs = dict[str, Array]
"""By names such as `result 0` and `argument 1`."""
_ALONE = "with IREE alone"


def updates_arguments(program: Program) -> bool:
    """Whether it asks for a result to be put into an argument."""
    ops = [op for function in program.functions.values() for op in (function, *function.walk())]
    return any(op.name == ALIAS or "iree.abi.output" in str(op.attributes.get("arg_attrs")) for op in ops)


class Referee(NamedTuple):
    arguments: Outputs
    """As they were before the call."""
    tolerance: Tolerance
    asks_for_updates: bool

    def verdict(
        self, ours: Outputs | str, alone: Outputs | str, source: str | None, expected: Outputs
    ) -> tuple[Outcome, str, list[str]]:
        """Also the sides that the source shows to be wrong. Text for outputs says why there are none."""
        if isinstance(ours, str) and not isinstance(alone, str):
            return "different", f"with the tool, the model {ours}", []
        if isinstance(ours, str) or (isinstance(alone, str) and not source):
            ending = f"; with the tool, it {ours}" if isinstance(ours, str) and ours != alone else ""
            return "undecided", f"{_ALONE}, the model {alone}{ending}", []
        notes = [f"{_ALONE}, the model {alone}"] if isinstance(alone, str) else []
        peer = {} if isinstance(alone, str) else alone
        for name in sorted(self._overwritten(ours) ^ self._overwritten(peer)):
            if name not in self._overwritten(ours) and not self.asks_for_updates:
                notes.append(f"IREE alone overwrites {name}, which the build with the tool leaves")
            elif name not in self._overwritten(ours):
                return "different", f"only IREE alone updates {name}", []
            elif peer or not self.asks_for_updates:
                return "different", f"only the build with the tool overwrites {name}", []
        by_source = {
            side: self._by_source(x, expected, source)
            for side, x in (("with_tool", ours), ("iree_alone", peer))
        }
        wrong = [side for side, (outcome, _) in by_source.items() if outcome == "different"]
        if "with_tool" in wrong:
            culprit = "both builds are wrong" if len(wrong) > 1 else "the build with the tool is wrong"
            return "different", f"{culprit}: {by_source['with_tool'][1]}", wrong
        if wrong:
            notes.append(f"IREE alone is wrong: {by_source['iree_alone'][1]}")
        # IREE alone stands in for what the source does not show, unless it is wrong.
        unchanged = self.arguments.keys() - self._overwritten(ours)
        rest = {
            name: x
            for name, x in peer.items()
            if name not in expected and name not in unchanged and not wrong
        }
        outcome, detail = by_source["with_tool"]
        if rest or not source:
            by_peer = judge(rest, ours, self.tolerance, _ALONE)
            outcome, detail = by_peer if by_peer[0] == "different" or not source else (outcome, detail)
        return outcome, "; ".join([detail, *notes]), wrong

    def _overwritten(self, outputs: Outputs) -> set[str]:
        given = self.arguments
        return {name for name in given.keys() & outputs if outputs[name].tobytes() != given[name].tobytes()}

    def _by_source(self, outputs: Outputs, expected: Outputs, source: str | None) -> tuple[Outcome, str]:
        if not (source and outputs):
            return "undecided", ""
        actual = {name: _typed_like(outputs[name], x) for name, x in expected.items()}
        outcome, detail = judge(expected, actual, self.tolerance, f"in {source}")
        return outcome, f"as in {source}, {detail}" if outcome == "equal" else detail


def _typed_like(array: Array, other: Array) -> Array:
    """IREE's runtime returns unsigned integers as signed ones."""
    is_same_bits = {array.dtype.kind, other.dtype.kind} <= set("iub") and array.itemsize == other.itemsize
    return array.view(other.dtype) if is_same_bits else array
