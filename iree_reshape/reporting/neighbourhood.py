"""--around: cuts a dataflow down to the ops near one line or one remark."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath

from iree_reshape.driver.remarks import Remark
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.reporting.dataflow import Box, Drawing
from iree_reshape.reporting.explaining import ranked_groups
from iree_reshape.support.diagnostics import Position
from iree_reshape.support.errors import UsageError, did_you_mean

# On each side, so that the picture fits a screen or two.
MAX_NEARBY = 40

_PLACE = re.compile(r"node:(?P<node>.+)|(?:(?P<file>.+?):)??(?P<line>\d{1,18})(?::\d+)?:?")

Flows = Sequence[Drawing]
Test = Callable[[Box], bool]


def read_place(around: str) -> re.Match[str]:
    if place := _PLACE.fullmatch(around):
        return place
    raise UsageError(f"--around takes LINE, FILE:LINE, node:NAME or remark:NUMBER, not '{around}'")


def check_place(module: ir.Module, around: str) -> None:
    """Finds a misspelt place before a long build. The rewrites make up no new ones."""
    if read_place(around)["file"] != "remark":
        frames = (tuple(Position.all_in(op.location)) for op in nested_ops(module.operation))
        neighbourhoods([Drawing("", [Box("op", "", frames=each) for each in frames])], [], around, 0, [])


def neighbourhoods(
    before: Flows, after: Flows, around: str, depth: int, remarks: Sequence[Sequence[Remark]]
) -> tuple[list[Drawing], list[Drawing]]:
    """`remarks` has those of each pass. A line that several layers share is drawn for the first of them."""
    place = read_place(around)
    tests: list[Test]
    if place["node"]:
        tests = [lambda node: any(x.file.startswith(f"node {place['node']!r} ") for x in node.frames)]
    elif place["file"] == "remark":
        remark = _nth_remark(remarks, int(place["line"]))
        tests = [lambda node: node.remark is remark, lambda node: node.position == remark.position]
    else:
        tests = _on_line(place["file"], int(place["line"]))
    old, new = _near(before, tests, depth), _near(after, tests, depth)
    if not old and not new:
        labels = (x.file for flow in before for node in flow.nodes for x in node.frames)
        names = {name for label in labels for name in re.findall(r"^node .(.*). \(", label)}
        advice = f"; {did_you_mean(place['node'], names)}" if place["node"] else ""
        raise UsageError(f"no op that the graph draws comes from '{around}'{advice}")
    # Where the passes removed those ops, their nearest neighbour shows the place.
    return old or _near(before, _like(new), depth), new or _near(after, _like(old), depth)


def _nth_remark(remarks: Sequence[Sequence[Remark]], number: int) -> Remark:
    shown = [group[0] for each in remarks for group in ranked_groups(each)]
    if not 1 <= number <= len(shown):
        raise UsageError(f"there is no remark {number}; --explain shows {len(shown)}, counted from 1")
    return shown[number - 1]


def _on_line(file: str | None, line: int) -> list[Test]:
    """The ops of that line itself, or else those of what it calls."""
    ending = PurePath(file or "").parts

    def has_line(node: Box, callers: bool) -> bool:
        positions = node.frames if callers else filter(None, [node.position])
        names = (PurePath(position.file).parts for position in positions if position.line == line)
        # The ops of stdin or of a split file don't know its name.
        return any(not ending or name[-len(ending) :] == ending or name == ("-",) for name in names)

    return [lambda node: has_line(node, callers=False), lambda node: has_line(node, callers=True)]


def _like(flows: Flows) -> list[Test]:
    def at_place_of(other: Box) -> Test:
        return lambda node: node.position == other.position

    return [at_place_of(node) for flow in flows for node in flow.nodes if node.position]


def _near(flows: Flows, tests: Iterable[Test], depth: int) -> list[Drawing]:
    """Around the first node that passes the first test that any passes."""
    for test in tests:
        for flow in flows:
            if chosen := [index for index, node in enumerate(flow.nodes) if test(node)]:
                return [_cut(flow, chosen, depth)]
    return []


def _cut(flow: Drawing, chosen: Sequence[int], depth: int) -> Drawing:
    """The nodes come nearest first. Steps from one chosen node to another don't count."""
    neighbours, on_line = defaultdict(list), set(chosen)
    for producer, consumer, _ in flow.edges:
        neighbours[producer].append(consumer)
        neighbours[consumer].append(producer)
    steps, reached = {chosen[0]: 0}, [chosen[0]]
    for index in reached:
        # A mask is read by every layer, and only the reader in this one is near.
        for other in sorted(neighbours[index], key=lambda other: abs(other - chosen[0]))[: MAX_NEARBY // 8]:
            step = 0 if other in on_line and not steps[index] else steps[index] + 1
            if other not in steps and step <= depth:
                steps[other] = step
                reached.append(other)
    kept = {old: new for new, old in enumerate(sorted(steps, key=steps.__getitem__)[:MAX_NEARBY])}
    edges = [(kept[a], kept[b], shape) for a, b, shape in flow.edges if a in kept and b in kept]
    centre = frozenset(kept[index] for index in kept if not steps[index])
    return Drawing(flow.function, [flow.nodes[index] for index in kept], edges, centre)
