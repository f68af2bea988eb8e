"""Which values' contents can reach which. Sizes don't count as contents."""

from collections import defaultdict
from collections.abc import Iterable

from iree_reshape.check.snapshot.program import CALLS, Op, Program

_READS_ONLY_SIZES = ("tensor.dim", "tensor.empty", "hal.buffer_view.dim")
_KEEPS_POSITIONS = ("hal.tensor.barrier", "util.optimization_barrier", "util.assume.int")

Node = int | str  # An SSA value, or the name of a global.


class Dependencies:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.sources: dict[Node, list[Node]] = defaultdict(list)
        for function in (*program.functions.values(), *program.initializers):
            for op in function.walk():
                if op is not function:
                    self._add(op)

    def upstream(self, nodes: Iterable[Node]) -> set[Node]:
        return _reach(nodes, self.sources)

    def between(self, starts: set[int], ends: Iterable[Node]) -> list[int]:
        """The SSA values on any path from `starts` to `ends`."""
        users: dict[Node, list[Node]] = defaultdict(list)
        upstream = self.upstream(ends)
        for node in upstream:
            for source in self.sources[node]:
                users[source].append(node)
        return [node for node in _reach(starts & upstream, users) if isinstance(node, int)]

    def _pair(self, targets: Iterable[Node], sources: Iterable[Node]) -> None:
        for target, source in zip(targets, sources, strict=False):
            self.sources[target].append(source)

    def _add(self, op: Op) -> None:
        if op.name in CALLS and (callee := self.program.functions.get(op.attributes["callee"])):
            self._pair(callee.body.arguments, op.operands)
            for returned in returned_values(callee):
                self._pair(op.results, returned)
        elif op.name == "util.global.load":
            self._pair(op.results, [op.attributes["global"]])
        elif op.name == "util.global.store":
            self._pair([op.attributes["global"]], op.operands)
        elif op.name == "iree_tensor_ext.dispatch.tensor.store":
            self._pair(op.operands[1:2], op.operands)
        elif op.name == "flow.dispatch.workgroups":
            self._pair(op.body.arguments, op.segments(op.operands)[1])
            for result in op.results:
                self.sources[result] += op.body.arguments
        elif op.name in _KEEPS_POSITIONS:
            self._pair(op.results, op.operands)
        elif op.is_structured:
            self._pair(op.body.arguments, op.operands)
            self._pair(op.results, op.body.terminator.operands)
            if any(map_.loops is None for map_ in op.attributes["indexing_maps"][-len(op.results) :]):
                self._pair(op.results, op.operands[-len(op.results) :])
        elif op.name not in _READS_ONLY_SIZES:
            blocks = [block for region in op.regions for block in region]
            inputs = op.operands + [value for block in blocks for value in block.terminator.operands]
            for target in op.results + [value for block in blocks for value in block.arguments]:
                self.sources[target] += inputs


def returned_values(function: Op) -> list[list[int]]:
    """The operands of each return."""
    return [block.terminator.operands for block in function.regions[0] if block.returns]


def _reach(nodes: Iterable[Node], edges: dict[Node, list[Node]]) -> set[Node]:
    reached = set(nodes)
    pending = list(reached)
    while pending:
        found = set(edges.get(pending.pop(), ())) - reached
        reached |= found
        pending += found
    return reached


def live_values(function: Op) -> set[int]:
    """Those that the removal of dead code leaves."""
    live: set[int] = set()
    for op in reversed(list(function.walk())):
        if not op.results or op.name in (*CALLS, "hal.tensor.barrier") or not live.isdisjoint(op.results):
            live.update(op.operands)
    return live
