"""Finds the ops that keep IREE from reading a buffer while it overwrites it.

IREE updates buffers in place, and does not always notice that an op also reads the buffer:

    %r = concat(%x[31:], %x[:31])     two copies, so IREE reads all of %x before it stores %r
    store %r into %x                  as one gather, %r would overwrite elements that are yet to be read

So this follows each overwritten buffer through its views, and through all that could end up in one
dispatch with them. Where that leads to the write at another index, or to an op that may run after it, the
ops on the way are *pinned*: no rewrite changes them, and IREE builds them as it would without us.

IREE also overwrites an argument or a constant that is an op's destination, so a copy between them is pinned.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from enum import Enum, IntEnum, auto
from math import inf
from typing import Any, NamedTuple, Protocol

from iree_reshape.core.refusal import Handle, Refusal

OVERWRITTEN = Refusal("a change here could make IREE overwrite a buffer that it is still reading")
READ_LATE = Refusal("a change here could make IREE read a buffer after it has been overwritten")
KEEPS_INPUT = Refusal("a change here could make IREE overwrite an argument or a constant")

Place = Hashable
"""A value, a global, or anything else that holds a tensor."""
Index = tuple[Hashable, ...] | None
"""Where in a buffer the elements of a value come from.

`()`: element i comes from element i. `(w,)`: likewise, within the window `w` that a slice took.
None: from anywhere else, as after a transpose."""


class Distance(IntEnum):
    """How far a value is from a buffer."""

    VIEW = 0
    """It may be that very buffer."""
    PIECE = 1
    """It is put together from views, so a rewrite could make it one."""
    FUSED = 2
    """The dispatch that computes it may read the buffer."""
    ROOT = 3
    """It is computed from the buffer by one matmul or reduction. A second would be another dispatch."""


class Flow(NamedTuple):
    """`op` makes `target` from `source`."""

    op: Handle
    source: Place
    target: Place
    distance: Distance
    keeps_index: bool = True
    takes: Hashable = None
    """The window of `source` that a slice takes."""
    puts: Hashable = None
    """The window of `target` that an insert fills."""
    tied: bool = False
    """`source` is the destination that `op` updates."""
    copies: bool = False
    """`op` gives the elements of `source` a new buffer, as they are."""
    is_dynamic: bool = False
    """`target` has a dynamic size, so a larger copy may turn out to be no larger."""
    position: int = -1
    """In program order; -1 where calls make that order meaningless."""


class WriteKind(Enum):
    UPDATE = auto()
    """An op with a tied result, such as a scatter."""
    INSERT = auto()
    STORE = auto()
    """To a global, or to a loop's next iteration."""
    EXTERNAL = auto()
    """To the caller's buffer. IREE does not order this write after other reads of that buffer."""


class Write(NamedTuple):
    """`written` goes into the storage of `destination`."""

    destination: Place
    written: Place
    kind: WriteKind
    position: int = -1


class Dataflow(Protocol):
    @property
    def writes(self) -> Collection[Write]: ...

    @property
    def inputs(self) -> Collection[Place]:
        """The arguments of public functions, and the globals that are loaded."""

    def flows_from(self, place: Place) -> Iterable[Flow]: ...

    def flows_into(self, place: Place) -> Iterable[Flow]: ...

    def inputs_of(self, place: Place) -> Iterable[Place]:
        """What has to be computed before it. Leaving some out only pins more."""


class Pins(NamedTuple):
    ops: dict[Handle, Refusal]
    places: dict[Place, Refusal]
    """The buffers, and the values on the way from them."""
    if_no_larger: frozenset[Handle] = frozenset()
    """Copies that are pinned, with their readers, if their block's sizes show that they add no element."""
    hazards: tuple[tuple[Flow, WriteKind], ...] = ()
    """The flows into a write that may read its buffer at another index than it writes."""
    late_reads: tuple[tuple[Flow, list[Flow]], ...] = ()
    """The flow into a write to the caller's buffer, and the reads that the write does not wait for."""


class _Arrival(NamedTuple):
    flow: Flow | None
    distance: Distance
    read: Index


_Reached = dict[Place, list[_Arrival]]


def find_pins(dataflow: Dataflow) -> Pins:
    pins, hazards, late_reads = Pins({}, {}), [], []
    writes_to: dict[Place, list[Write]] = defaultdict(list)
    for write in dataflow.writes:
        writes_to[write.destination].append(write)
    for buffer in _overwritten_buffers(dataflow):
        views = _follow(dataflow, buffer, lambda flow: flow.distance <= Distance.PIECE)
        writes = [w for place in views for w in writes_to.get(place, ()) if _overwrites(w, views[place])]
        reached = _follow(dataflow, buffer, _in_time_for(writes))
        for write in writes:
            if reads := _misplaced_reads(write, reached):
                hazards += [(flow, write.kind) for flow in reads]
                # Without a copy on the way to the destination, that would be the buffer itself.
                _pin(pins, reached, reads + _ways_to(write.destination, reached), OVERWRITTEN)
            if write.kind is WriteKind.EXTERNAL and (late := _pin_late_reads(pins, dataflow, buffer, write)):
                late_reads += [(flow, late) for flow in dataflow.flows_into(write.written)]
    # Whoever stores to an input wants it overwritten.
    stored = {w.destination for w in dataflow.writes if w.kind in (WriteKind.EXTERNAL, WriteKind.STORE)}
    inputs = [place for place in dataflow.inputs if place not in stored]
    _pin_copies_of_inputs(pins, inputs, _ways_to_destinations(dataflow, with_dynamic=False))
    ways, possible = _ways_to_destinations(dataflow, with_dynamic=True), Pins({}, {})
    _pin_copies_of_inputs(possible, inputs, ways)
    dynamic = {flow.op for flows in ways.values() for flow in flows if flow.copies and flow.is_dynamic}
    return pins._replace(
        if_no_larger=frozenset(dynamic.intersection(possible.ops)),
        hazards=tuple(hazards),
        late_reads=tuple(late_reads),
    )


def _pin_copies_of_inputs(pins: Pins, inputs: Iterable[Place], ways: dict[Place, list[Flow]]) -> None:
    """Pins the way from an input, through a copy, to an update.

    %c = broadcast %bias : 8 -> 1x8       as a reshape, it would have the matmul add to the caller's %bias
    %r = matmul ins(%x, %w) outs(%c)
    """
    pending = [(place, False) for place in inputs]
    reached: _Reached = defaultdict(list, {place: [] for place, _ in pending})
    updates, seen = [], set()
    while pending:
        place, is_copied = state = pending.pop()
        for flow in () if state in seen else ways.get(place, ()):
            reached[flow.target].append(_Arrival(flow, flow.distance, None))
            if flow.tied and is_copied:
                updates.append(flow)
            else:
                pending.append((flow.target, is_copied or flow.copies))
        seen.add(state)
    _pin(pins, reached, updates, KEEPS_INPUT)


def _ways_to_destinations(dataflow: Dataflow, with_dynamic: bool) -> dict[Place, list[Flow]]:
    """The flows that end in an update of a destination and could all become views, by their source."""

    def pieces(place: Place) -> int:
        return sum(flow.puts is not None for flow in dataflow.flows_into(place))

    ways: dict[Place, list[Flow]] = defaultdict(list)
    pending = []
    for write in dataflow.writes:
        # An insert into an insert is how IREE writes a concat, and overwrites nothing more than the first.
        if write.kind is WriteKind.UPDATE or (
            write.kind is WriteKind.INSERT and pieces(write.destination) != 1
        ):
            ways[write.destination] += [flow for flow in dataflow.flows_into(write.written) if flow.tied]
            pending.append((write.destination, False))
    seen = set()
    while pending:
        place, is_sliced = state = pending.pop()
        for flow in () if state in seen else dataflow.flows_into(place):
            # A larger copy becomes a view if a slice takes one part of it, or if it joins slices again.
            rejoins = flow.puts is not None and any(x.takes for x in dataflow.flows_into(flow.source))
            may_shrink = is_sliced or rejoins or (with_dynamic and flow.is_dynamic)
            if flow.distance is Distance.VIEW or (flow.copies and may_shrink):
                ways[flow.source].append(flow._replace(tied=False))
                pending.append((flow.source, is_sliced or flow.takes is not None))
        seen.add(state)
    return ways


def _overwritten_buffers(dataflow: Dataflow) -> Iterator[Place]:
    """Walks up from the destination of each write, through views, to the buffer that it is a view of."""
    for limit in (Distance.VIEW, Distance.PIECE):
        seen: set[Place] = set()
        pending = [w.destination for w in dataflow.writes if limit <= _reach_of(w)]
        while pending:
            if (place := pending.pop()) not in seen:
                seen.add(place)
                sources = [flow.source for flow in dataflow.flows_into(place) if flow.distance <= limit]
                pending += sources
                if not sources:
                    yield place


def _reach_of(write: Write) -> Distance:
    """How near to a buffer its destination must be, for the write to count as overwriting that buffer.

    Each insert of a concat has the earlier pieces in its destination, but it does not overwrite them.
    """
    return Distance.PIECE if write.kind is WriteKind.UPDATE else Distance.VIEW


def _overwrites(write: Write, destination: list[_Arrival]) -> bool:
    return any(arrival.distance <= _reach_of(write) for arrival in destination)


def _in_time_for(writes: Collection[Write]) -> Callable[[Flow], bool]:
    """Nothing after the last update can lead to it. That keeps the search short in a long model."""
    ordered = all(w.kind in (WriteKind.UPDATE, WriteKind.INSERT) and w.position >= 0 for w in writes)
    last = max((write.position for write in writes), default=-1) if ordered else inf
    return lambda flow: flow.position <= last


def _follow(dataflow: Dataflow, buffer: Place, accept: Callable[[Flow], bool]) -> _Reached:
    """Every way in which `buffer` reaches each place."""
    reached: _Reached = defaultdict(list)
    indices: dict[tuple[Place, Distance], Index] = {}
    pending = [(buffer, _Arrival(None, Distance.VIEW, ()))]
    while pending:
        place, arrival = pending.pop()
        reached[place].append(arrival)
        key = place, arrival.distance
        if key in indices and indices[key] in (None, arrival.read):
            continue
        index = indices[key] = None if key in indices else arrival.read
        for flow in dataflow.flows_from(place):
            if accept(flow) and not (arrival.distance is flow.distance is Distance.ROOT):
                distance = max(arrival.distance, flow.distance)
                pending.append((flow.target, _Arrival(flow, distance, _index_after(flow, index))))
    return reached


def _index_after(flow: Flow, index: Index) -> Index:
    if index is None or not flow.keeps_index:
        return None
    if flow.puts is not None:
        return index[:-1] if index[-1:] == (flow.puts,) else None
    return index if flow.takes is None else (*index, flow.takes)


def _misplaced_reads(write: Write, reached: _Reached) -> list[Flow]:
    written = {x.read for x in reached[write.destination] if x.distance <= Distance.PIECE}
    return [
        flow
        for flow, _, index in reached.get(write.written, ())
        if flow and not flow.tied and (index is None or written != {index})
    ]


def _pin_late_reads(pins: Pins, dataflow: Dataflow, buffer: Place, write: Write) -> list[Flow]:
    """An op that reads the old contents is safe only if the write has to wait for it.

    %t = transpose %x                 folded into the add, it would read %x after the store
    %r = negf %x; store %r into %x
    %s = add %t, %r
    """
    writers, new_contents = [], {write.written}
    pending = list(dataflow.flows_into(write.written))
    while pending:
        writers.append(flow := pending.pop())
        if flow.distance is Distance.VIEW and flow.keeps_index and not flow.tied and flow.takes is None:
            pending += dataflow.flows_into(flow.source) if flow.source not in new_contents else ()
            new_contents.add(flow.source)
    reached = _follow(dataflow, buffer, lambda flow: flow.target not in new_contents)
    reads = [
        flow
        for arrivals in reached.values()
        for flow, *_ in arrivals
        if flow and (flow.distance > Distance.VIEW or not flow.keeps_index)
        if any(before.distance < Distance.ROOT for before in reached[flow.source])
    ]
    awaited = _ancestors(dataflow, new_contents) if reads else set()
    if late := [flow for flow in reads if flow.target not in awaited]:
        _pin(pins, reached, late + writers, READ_LATE)
    return late


def _ancestors(dataflow: Dataflow, places: Iterable[Place]) -> set[Place]:
    found = set(places)
    pending = list(found)
    while pending:
        inputs = set(dataflow.inputs_of(pending.pop())) - found
        found |= inputs
        pending += inputs
    return found


def _pin(pins: Pins, reached: _Reached, last_flows: Iterable[Flow], why: Refusal) -> None:
    """Pins `last_flows` and all that lead to them, back to the buffer or its latest update."""

    def note(reasons: dict[Any, Refusal], key: Hashable) -> None:
        if reasons.get(key, OVERWRITTEN) is OVERWRITTEN:  # The others forbid more.
            reasons[key] = why

    pending, seen = list(last_flows), set()
    while pending:
        flow = pending.pop()
        note(pins.ops, flow.op)
        if flow.source in reached and flow.source not in seen:
            seen.add(flow.source)
            note(pins.places, flow.source)
            pending += _ways_to(flow.source, reached)


def _ways_to(place: Place, reached: _Reached) -> list[Flow]:
    return [x for x, distance, _ in reached[place] if x and not (x.tied and distance is Distance.VIEW)]
