"""Computes terms at one point of a kernel's loops, or at one vector of points."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from iree_reshape.kernels.choosing.costs import MAX_SHUFFLED_STRIDE, address_of, ceil_div
from iree_reshape.kernels.emitting import vectors
from iree_reshape.kernels.emitting.code import POINTER, Code, Register
from iree_reshape.kernels.emitting.dots import dot_product
from iree_reshape.kernels.emitting.memory import Pointer, in_registers, rounded
from iree_reshape.kernels.formula.group import Buffer, Group
from iree_reshape.kernels.formula.index import Index, IndexLike, Variable
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, constant, identity
from iree_reshape.kernels.grouping.bodies import OPS
from iree_reshape.targets.vector_units import VectorUnit

_MAX_PADDING = 2048
"""The elements of a row of padding on the stack."""


class Lanes(NamedTuple):
    """A vector of `width` steps of `loop`, from `start`. Those from `end` on, if it is given, don't exist."""

    loop: Variable
    start: Index
    width: int
    end: Index | None = None


@dataclass(frozen=True)
class Point:
    indices: Mapping[Variable, Index] = field(default_factory=dict)
    lanes: Lanes | None = None
    known: dict[KernelTerm, Register] = field(default_factory=dict)
    """Terms that the kernel has computed in its own way, such as sums."""
    innermost: Variable | None = None
    """The loop whose steps should cost nothing but the loads."""

    def at(self, loops: Iterable[Variable], indices: Iterable[Index]) -> "Point":
        return replace(self, indices={**self.indices, **dict(zip(loops, indices, strict=True))})

    def along(self, lanes: Lanes) -> "Point":
        return replace(self.at([lanes.loop], [lanes.start]), lanes=lanes)

    def knowing(self, known: Mapping[KernelTerm, Register]) -> "Point":
        return replace(self, known={**self.known, **known})

    def index(self, index: Index) -> Index:
        return index.substitute(self.indices)


class Elements:
    def __init__(
        self,
        code: Code,
        group: Group,
        unit: VectorUnit,
        buffers: dict[Buffer, Pointer],
        arguments: Mapping[int, Register],
    ) -> None:
        self.code, self.group, self.buffers, self._arguments = code, group, buffers, arguments
        self.unit = unit
        self._paddings: dict[tuple[KernelTerm, int], Pointer] = {}

    def vectors(
        self,
        loop: Variable,
        start: IndexLike,
        stop: IndexLike,
        lanes: int,
        count: int,
        carrying: list[Register] | None = None,
    ) -> Iterator[list[Lanes]]:
        """Runs through a part of `loop`, `count` vectors at a time. Fewer are left only where the loop ends.

        `start` is a multiple of that step, and so is `stop`, unless it is the loop's end.
        """
        code, size, step = self.code, self.group.sizes[loop], lanes * count
        whole = code.divide(size, step) * step
        end = (
            Index.of(stop)
            if whole == size
            else whole
            if size == Index.of(stop)
            else code.minimum(stop, whole)
        )
        for first in code.loop(start, end, step, carrying) if whole.static != 0 else ():
            yield [Lanes(loop, first + number * lanes, lanes) for number in range(count)]
        rest = (size - whole).static
        for _ in code.when_less(whole, stop, carrying) if rest != 0 else ():
            starts = [
                whole + number * lanes for number in range(count if rest is None else ceil_div(rest, lanes))
            ]
            yield [Lanes(loop, x, lanes, None if ((size - x).static or 0) >= lanes else size) for x in starts]

    def buffer_of(self, access: KernelTerm) -> Pointer:
        """One kernel may read a tensor both by elements and by words."""
        return replace(self.buffers[access.data], type=access.type)

    def value(self, term: KernelTerm, point: Point) -> Register:
        """A scalar, unless the term varies along the lanes."""
        done = dict(point.known)

        def visit(term: KernelTerm) -> Register:
            if term not in done:
                is_access = term.op in ("load", "pad")
                done[term] = (
                    self._load(term, point)
                    if is_access
                    else self._apply(term, list(map(visit, term.operands)), point)
                )
            return done[term]

        return visit(term)

    def start_of(self, total: KernelTerm, lanes: int) -> Register:
        return self.code.constant(identity(total.data, total.type), total.type, lanes)

    def accumulate(self, total: KernelTerm, partial: Register, point: Point) -> Register:
        """One step of the reduction `total`. If it runs along the lanes, missing ones add nothing."""
        (element,), code, lanes = total.operands, self.code, point.lanes
        if total.data == "addf" and element.op == "mulf" and element not in point.known:
            left, right = (self.value(factor, point) for factor in element.operands)
            stepped = code.fma(left, right, partial)
        elif element.op == "dot":
            factors = [self.value(factor, point) for factor in element.operands]
            stepped = dot_product(element.data, partial, *factors)
        else:
            stepped = vectors.combine(total.data, partial, self.value(element, point))
        is_ragged = lanes and lanes.end and lanes.loop in self.group.sizes and lanes.loop not in total.loops
        return code.select(self._mask(lanes), stepped, partial) if lanes and is_ragged else stepped

    def store(self, term: KernelTerm, point: Point, value: Register | None = None) -> None:
        code, lanes, value = self.code, point.lanes, value or self.value(term.operands[0], point)
        place = self.buffers[term.data] + point.index(term.indices[0])
        if lanes is None or lanes.width == 1 or lanes.loop not in term.indices[0].loops:
            place.store(code.lane(value, 0))
            return
        value, stride = code.spread(value, lanes.width), term.indices[0].stride(lanes.loop)
        count = lanes.width if lanes.end is None else (lanes.end - lanes.start).static
        if stride.static != 1:
            for lane in range(count or lanes.width):
                for _ in code.when_less(lanes.start + lane, lanes.end) if lanes.end else [True]:
                    (place + stride * lane).store(code.lane(value, lane))
        elif count is None:
            place.store(value, self._mask(lanes))
        else:
            # A masked store is slow on AMD's cores.
            place.store(value if count == lanes.width else code.shuffle(value, value, range(count)))

    def stage(
        self,
        term: KernelTerm,
        point: Point,
        panel: Sequence[Lanes],
        loop: Variable,
        steps: tuple[Index, Index],
        scratch: Pointer,
    ) -> None:
        """Copies `term` to `scratch`, a row of vectors for each of the `steps` of `loop`."""
        code, (start, stop), lanes = self.code, steps, panel[0].width
        accesses = [address_of(x).indices[0] for x in _accesses(term) if panel[0].loop in x.loops]
        lies_across = any(
            x.stride(loop).static == 1 and x.stride(panel[0].loop).static != 1 for x in accesses
        )
        whole = start + code.divide(stop - start, lanes) * lanes if lies_across else start

        def value(at: Point) -> Register:
            found = code.spread(self.value(term, at), lanes)
            return code.select(found, code.constant(1, scratch.type), 0) if term.type == "i1" else found

        for first in code.loop(start, whole, lanes):
            for number, part in enumerate(panel):
                rows = (
                    self.lane_of(point.along(part), x).along(Lanes(loop, first, lanes)) for x in range(lanes)
                )
                for step, row in enumerate(vectors.transpose(list(map(value, rows)))):
                    (scratch + ((first + step - start) * len(panel) + number) * lanes).store(row)
        for index in code.loop(whole, stop):
            for number, part in enumerate(panel):
                row = value(point.at([loop], [index]).along(part))
                (scratch + ((index - start) * len(panel) + number) * lanes).store(row)

    def _apply(self, term: KernelTerm, operands: list[Register], point: Point) -> Register:
        code, type_ = self.code, in_registers(term.type)
        if term.op == "constant":
            return code.constant(term.data, type_)
        if term.op == "argument":
            return self._arguments[term.data].cast("extf", type_)
        if term.op == "inside":
            tests = [
                self._positions(index, point).is_("unsigned <", code.index(size))
                for index, size in term.bounds
            ]
            return vectors.combine_all("andi", tests)
        if term.op == "index":
            return self._positions(term.indices[0], point)
        if term.op in ("fptosi", "fptoui") and BITS[type_] < 32 and type_ != "i1":
            # x86 converts only to 32 bits, and LLVM would do a narrower type one lane at a time.
            return operands[0].cast("fptosi", "i32").cast("trunci", type_)
        if term.op in ("extf", "truncf"):
            result = operands[0].cast(term.op, type_)
        elif term.op in vectors.FUNCTIONS and type_ == "f32":
            result = vectors.FUNCTIONS[term.op](operands[0])
        else:
            predicate = {} if term.data is None else {"predicate": term.data}
            result = code.apply(OPS[term.op], *operands, type_=type_, **predicate)
        return result if term.op in ("select", "extf", "negf") else rounded(result, term.type)

    def _positions(self, index: Index, point: Point) -> Register:
        code, lanes = self.code, point.lanes
        first = code.index(point.index(index))
        if lanes is None or lanes.loop not in index.loops:
            return first
        return first + code.steps(1, lanes.width) * code.index(index.stride(lanes.loop))

    def _mask(self, lanes: Lanes) -> Register:
        assert lanes.end is not None
        code = self.code
        left = code.index(code.minimum(lanes.end - lanes.start, lanes.width)).cast("trunci", "i32")
        return code.steps(1, lanes.width, "i32").is_("<", left)

    def lane_of(self, point: Point, number: int) -> Point:
        """A lane that does not exist repeats the last that does."""
        lanes = point.lanes
        assert lanes is not None
        index = (
            lanes.start + number
            if lanes.end is None
            else self.code.minimum(lanes.start + number, lanes.end - 1)
        )
        return replace(point.at([lanes.loop], [index]), lanes=None, known={})

    def _load(self, term: KernelTerm, point: Point) -> Register:
        code, lanes, (index,) = self.code, point.lanes, address_of(term).indices
        if lanes is None or lanes.loop not in term.loops:
            return self._address(term, replace(point, lanes=None), 1).load()
        width, stride = lanes.width, index.stride(lanes.loop).static or 0
        bounds = [pair for pair in (term.bounds if term.op == "pad" else ()) if lanes.loop in pair[0].loops]
        if not 0 < stride <= MAX_SHUFFLED_STRIDE or any(
            (x.stride(lanes.loop).static or 0) <= 0 for x, _ in bounds
        ):
            return code.vector_of([self._load(term, self.lane_of(point, x)) for x in range(width)])
        place, last = self._address(term, point, width * stride), (width - 1) * stride
        if not bounds and lanes.end is None:
            # The last load ends at the last element.
            starts = [min(number * width, last + 1 - width) for number in range(stride)]
            return _every(stride, starts, [(place + start).load(width) for start in starts])
        first, end = self._inside(bounds, point, lanes)
        starts = [number * width for number in range(stride)]
        steps = [code.steps(1, width, "i32") + start for start in starts]
        masks = [x.is_(">=", first * stride) & x.is_("<=", (end - 1) * stride) for x in steps]
        value = _every(
            stride, starts, [(place + x).load(width, mask) for x, mask in zip(starts, masks, strict=True)]
        )
        if not bounds or term.operands[1] is constant(0, term.type):
            return value
        return code.select(
            steps[0].is_(">=", first) & steps[0].is_("<", end), value, self.value(term.operands[1], Point())
        )

    def _inside(
        self, bounds: Sequence[tuple[Index, Index]], point: Point, lanes: Lanes
    ) -> tuple[Register, Register]:
        """The first lane that exists and is within `bounds`, and the first after it that is not."""
        code = self.code
        first = code.constant(0, "i64")
        end = code.index(
            lanes.width if lanes.end is None else code.minimum(lanes.end - lanes.start, lanes.width)
        )
        for index, size in bounds:
            stride, start = index.stride(lanes.loop).typical, point.index(index)
            low, high = (
                code.apply("arith.divui", code.index(x).at_least(0) + (stride - 1), stride)
                for x in (start * -1, size - start)
            )
            first, end = first.at_least(low.at_most(lanes.width)), end.at_most(high)
        return first.cast("trunci", "i32"), end.cast("trunci", "i32")

    def _address(self, term: KernelTerm, point: Point, span: int) -> Pointer:
        """Outside its tensor, a pad reads a row of padding on the stack."""
        code, loaded, lanes = self.code, address_of(term), point.lanes
        (index,), buffer = loaded.indices, self.buffer_of(loaded)
        bounds = [
            x for x in (term.bounds if term.op == "pad" else ()) if not (lanes and lanes.loop in x[0].loops)
        ]
        if not bounds:
            return buffer + point.index(index)
        is_inside = vectors.combine_all("andi", [code.is_below(point.index(x), size) for x, size in bounds])
        inner = point.innermost
        if inner is None or inner not in index.loops or any(inner in x.loops for x, _ in bounds):
            return (buffer + point.index(index)).or_else(is_inside, self._padding(term.operands[1], span))
        stride = index.stride(inner)
        reach = (stride * (self.group.sizes[inner] - 1)).static
        if reach is None or not 0 <= reach <= _MAX_PADDING:
            stride, reach = code.name(code.select(is_inside, code.index(stride), 0)), 0
        first = buffer + point.index(index.without([inner]))
        return (
            first.or_else(is_inside, self._padding(term.operands[1], reach + span))
            + stride * point.indices[inner]
        )

    def _padding(self, padding: KernelTerm, count: int) -> Pointer:
        code, count = self.code, ceil_div(count, 16) * 16
        if (padding, count) not in self._paddings:
            row = Pointer.to_stack(code, padding.type, count)
            with code.at_entry():
                for first in code.loop(0, count, 16):
                    (row + first).store(code.spread(self.value(padding, Point()), 16))
                # If LLVM sees what the row holds, it turns each choice of an address into a branch.
                number = code.op("llvm.ptrtoint", "i64", 0, row.address)
                self._paddings[padding, count] = Pointer(
                    code.op("llvm.inttoptr", POINTER, 0, number), row.type
                )
        return self._paddings[padding, count]


def _accesses(term: KernelTerm) -> list[KernelTerm]:
    return (
        [term] if term.op in ("load", "pad") else [x for operand in term.operands for x in _accesses(operand)]
    )


def _every(stride: int, starts: Sequence[int], parts: Sequence[Register]) -> Register:
    """Every `stride`-th element of a run, of which each of `parts` holds those from its start."""
    value, width = parts[0], parts[0].lanes
    for number, (start, part) in enumerate(zip(starts[1:], parts[1:], strict=True)):
        kept = [lane if number else min(lane * stride, width - 1) for lane in range(width)]
        places = [lane * stride - start for lane in range(width)]
        value = value.code.shuffle(
            value, part, [width + x if 0 <= x < width else y for x, y in zip(places, kept, strict=True)]
        )
    return value
