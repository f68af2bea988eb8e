"""The ops that only move elements. Each rewrites the index, or picks between cases by it."""

from collections.abc import Sequence

from iree_reshape.check.proof.conditions import (
    PADDING,
    all_of,
    at_least,
    choose,
    equal,
    negation,
    not_empty,
    within,
)
from iree_reshape.check.proof.indices import delinearize, floor, linearize, mod
from iree_reshape.check.proof.interpreter import Interpreter, NoFormula, Value, means
from iree_reshape.check.proof.sources import undefined
from iree_reshape.check.proof.tensors import TermTensor, indices_of
from iree_reshape.check.proof.terms import Term, integer, product
from iree_reshape.check.snapshot.operands import kept_dims, padding, slice_parameters, tile_sizes
from iree_reshape.check.snapshot.program import Op


class SliceBounds:
    """The elements of a tensor that a slice takes."""

    def __init__(
        self,
        run: Interpreter,
        whole: Sequence[Term],
        offsets: Sequence[Term | int],
        sizes: Sequence[Term | int],
        strides: Sequence[Term | int] | None = None,
    ) -> None:
        self.offsets, self.sizes = [*map(integer, offsets)], [*map(integer, sizes)]
        self.strides = [*map(integer, strides or [1] * len(sizes))]
        for extent, offset, size, stride in zip(whole, self.offsets, self.sizes, self.strides, strict=True):
            fits = at_least(extent, offset + size)
            if stride.number != 1:
                moves = choose(at_least(size, 2), negation(equal(stride, 0)), integer(1))
                ends = all_of([within([offset, offset + (size - 1) * stride], [extent, extent]), moves])
                fits = choose(at_least(size, 1), ends, at_least(extent, offset))
            for condition in (at_least(offset, 0), at_least(size, 0), fits):
                run.require(condition, "take a slice that is out of bounds")

    def extract(self, source: TermTensor) -> TermTensor:
        def at(indices: list[Term]) -> Term:
            return source.at([x + y * z for x, y, z in zip(self.offsets, indices, self.strides, strict=True)])

        return TermTensor.of(self.sizes, source.element, at)

    def insert(self, part: TermTensor, whole: TermTensor) -> TermTensor:
        if any(stride.low < 1 for stride in self.strides):
            raise NoFormula
        inside, indices = [], []
        for index, offset, size, stride in zip(
            indices_of(whole.shape), self.offsets, self.sizes, self.strides, strict=True
        ):
            indices.append(floor(index - offset, stride))
            inside += [within(indices[-1:], [size]), equal(mod(index - offset, stride), 0)]
        return TermTensor(whole.shape, whole.element, choose(all_of(inside), part.at(indices), whole.term))


@means("tensor.extract_slice")
def _extract_slice(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    part = SliceBounds(run, operands[0].shape, *slice_parameters(op, operands)).extract(operands[0])
    kept = kept_dims(op.attributes["static_sizes"], run.types[op.results[0]].shape or ())

    def at(indices: list[Term]) -> Term:
        return part.at([indices[kept.index(x)] if x in kept else integer(0) for x in range(len(part.shape))])

    return [TermTensor.of([part.shape[dim] for dim in kept], part.element, at)]


@means("tensor.insert_slice")
def _insert_slice(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    source, whole = operands[:2]
    window = SliceBounds(run, whole.shape, *slice_parameters(op, operands))
    kept = kept_dims(op.attributes["static_sizes"], run.types[op.operands[0]].shape or ())
    run.require_shape(source.shape, [window.sizes[dim] for dim in kept])
    part = TermTensor.of(
        window.sizes, source.element, lambda indices: source.at([indices[dim] for dim in kept])
    )
    return [window.insert(part, whole)]


@means("tensor.collapse_shape")
def _collapse(_: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    source = operands[0]
    groups = [[source.shape[dim] for dim in group] for group in op.attributes["reassociation"]]

    def at(indices: list[Term]) -> Term:
        old = [x for index, group in zip(indices, groups, strict=True) for x in delinearize(index, group)]
        return source.at(old or [integer(0)] * len(source.shape))

    return [TermTensor.of([*map(product, groups)], source.element, at)]


@means("tensor.expand_shape")
def _expand(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    source, groups = operands[0], op.attributes["reassociation"]
    shape = run.new_shape(op.attributes["static_output_shape"], iter(operands[1:]))
    run.require_shape(source.shape, [product(shape[dim] for dim in group) for group in groups])
    indices = indices_of(shape)
    old = [linearize([indices[dim] for dim in group], [shape[dim] for dim in group]) for group in groups]
    return [TermTensor(shape, source.element, source.at(old))]


def reshape(run: Interpreter, source: TermTensor, shape: Sequence[Term]) -> TermTensor:
    run.require_shape([source.count], [product(shape)])
    return source.reshaped(shape)


@means("tensor.reshape")
def _reshape(run: Interpreter, op: Op, operands: list[TermTensor]) -> list[TermTensor]:
    type_ = run.types[op.results[0]]
    rank = len(type_.shape or ())
    shape = run.new_shape([None] * rank, (operands[1].at([integer(dim)]) for dim in range(rank)))
    run.require_shape(shape, run.static_shape(type_, shape))
    return [reshape(run, operands[0], run.static_shape(type_, shape))]


@means("tensor.dim")
def _dim(run: Interpreter, _: Op, operands: list[Value]) -> list[Term]:
    shape, dim = operands[0].shape, operands[1]
    run.require(within([dim], [integer(len(shape))]), "ask for a dim that is not there")
    return [_listed(shape, dim) if shape else integer(0)]


def _listed(elements: Sequence[Term], position: Term, start: int = 0) -> Term:
    if len(elements) == 1:
        return elements[0]
    half = len(elements) // 2
    first, second = (
        _listed(elements[:half], position, start),
        _listed(elements[half:], position, start + half),
    )
    return choose(at_least(position, start + half), second, first)


@means("tensor.rank")
def _rank(_: Interpreter, __: Op, operands: list[TermTensor]) -> list[Term]:
    return [integer(len(operands[0].shape))]


def _require_inside(run: Interpreter, tensor: TermTensor, indices: Sequence[Term]) -> None:
    for index, size in zip(indices, tensor.shape, strict=True):
        run.require(within([index], [size]), "use an index that is out of bounds")


@means("tensor.extract")
def extract(run: Interpreter, _: Op, operands: list[Value]) -> list[Term]:
    tensor, *indices = operands
    _require_inside(run, tensor, indices)
    return [tensor.at(indices)]


@means("tensor.insert")
def insert(run: Interpreter, _: Op, operands: list[Value]) -> list[TermTensor]:
    scalar, whole, *indices = operands
    _require_inside(run, whole, indices)
    is_there = all_of(map(equal, indices_of(whole.shape), indices))
    return [TermTensor(whole.shape, whole.element, choose(is_there, scalar, whole.term))]


@means("tensor.from_elements")
def _from_elements(run: Interpreter, op: Op, operands: list[Term]) -> list[TermTensor]:
    type_ = run.types[op.results[0]]
    elements = list(operands) or [undefined(type_.element)]
    return [
        TermTensor.flat(run.new_shape(type_.shape, iter(())), type_.element, lambda at: _listed(elements, at))
    ]


@means("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca")
def _empty(run: Interpreter, op: Op, operands: list[Term]) -> list[TermTensor]:
    type_ = run.types[op.results[0]]
    return [TermTensor(run.new_shape(type_.shape, iter(operands)), type_.element, undefined(type_.element))]


@means("tensor.splat", "flow.tensor.splat")
def _splat(run: Interpreter, op: Op, operands: list[Term]) -> list[TermTensor]:
    type_ = run.types[op.results[0]]
    return [TermTensor(run.new_shape(type_.shape, iter(operands[1:])), type_.element, operands[0])]


@means("tensor.concat")
def _concat(run: Interpreter, op: Op, pieces: list[TermTensor]) -> list[TermTensor]:
    dim, first = op.attributes["dim"], pieces[0]
    end = sum((piece.shape[dim] for piece in pieces), integer(0))
    shape = (*first.shape[:dim], end, *first.shape[dim + 1 :])
    indices, term = indices_of(shape), None
    for piece in reversed(pieces):
        run.require_shape(piece.shape, (*shape[:dim], piece.shape[dim], *shape[dim + 1 :]))
        value = piece.at([*indices[:dim], indices[dim] - end + piece.shape[dim], *indices[dim + 1 :]])
        term = choose(at_least(indices[dim], end), term, value) if term else value
        end -= piece.shape[dim]
    assert term
    return [TermTensor(shape, first.element, term)]


def _generated(run: Interpreter, op: Op, shape: Sequence[Term], wanted: Term) -> TermTensor:
    with run.only_where(all_of([not_empty(shape), wanted])):
        (term,) = run.run_scalars(op.body, indices_of(shape))
    return TermTensor(tuple(shape), run.element(op.results[0]), term)


@means("tensor.generate")
def _generate(run: Interpreter, op: Op, operands: list[Term]) -> list[TermTensor]:
    return [_generated(run, op, run.new_shape(run.types[op.results[0]].shape, iter(operands)), integer(1))]


@means("tensor.pad")
def _pad(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    source, (low, high) = operands[0], padding(op, operands)
    shape = [size + before + after for size, before, after in zip(source.shape, low, high, strict=True)]
    window = SliceBounds(run, shape, low, source.shape)
    inside = within(
        [index - before for index, before in zip(indices_of(shape), low, strict=True)], source.shape
    )
    return [window.insert(source, _generated(run, op, shape, negation(inside)))]


def _tiles(
    run: Interpreter, op: Op, operands: list[Value], plain: TermTensor, packed: TermTensor
) -> tuple[dict[int, Term], list[int]]:
    """The tile size for each tiled dim, and the order of the outer dims."""
    tiles = dict(zip(op.attributes["inner_dims_pos"], map(integer, tile_sizes(op, operands)), strict=True))
    run.require(not_empty(tiles.values()), "have an empty tile")
    outer = op.attributes.get("outer_dims_perm") or list(range(len(plain.shape)))
    counts = [
        floor(size + tiles[x] - 1, tiles[x]) if x in tiles else size for x, size in enumerate(plain.shape)
    ]
    run.require_shape(packed.shape, [*(counts[dim] for dim in outer), *tiles.values()])
    return tiles, outer


@means("linalg.pack")
def _pack(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    (source,), (packed,), padding_value, _ = op.segments(operands)
    tiles, outer = _tiles(run, op, operands, source, packed)
    new = indices_of(packed.shape)
    indices = [new[outer.index(dim)] for dim in range(len(outer))]
    for (dim, tile), inner in zip(tiles.items(), new[len(outer) :], strict=True):
        indices[dim] = indices[dim] * tile + inner
        if not padding_value:
            run.require(equal(mod(source.shape[dim], tile), 0), "have tiles that don't divide its source")
    term = source.at(indices)
    for value in padding_value:
        for dim in tiles:
            term = choose(at_least(source.shape[dim] - 1, indices[dim]), term, value, PADDING)
    return [TermTensor(packed.shape, source.element, term)]


@means("linalg.unpack")
def _unpack(run: Interpreter, op: Op, operands: list[Value]) -> list[TermTensor]:
    packed, plain = operands[:2]
    tiles, outer = _tiles(run, op, operands, plain, packed)
    indices = indices_of(plain.shape)
    counts = [floor(indices[dim], tiles.get(dim, integer(1))) for dim in outer]
    inner = [mod(indices[dim], tile) for dim, tile in tiles.items()]
    return [TermTensor(plain.shape, plain.element, packed.at([*counts, *inner]))]
