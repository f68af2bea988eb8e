"""The dataflow of one block, as plain data. Only `edits` changes it, and only the bridge changes the IR.

An edge runs from a `Tensor` to an `Operand`. The reshapes between them are no nodes: the operand just
wants the tensor in another shape.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from typing import Literal, NamedTuple

from iree_reshape.core.available import AvailableSizes
from iree_reshape.core.expr import Expr, loops_in
from iree_reshape.core.journal import Journal
from iree_reshape.core.nest import MOVES_DATA, Dims, Extents, Inspection, Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import Handle, Refusal
from iree_reshape.core.size import ONE, ZERO, Shape, Size


class Element(NamedTuple):
    """An element type. `bits` is 0 where the target decides it, as for `index`."""

    kind: Literal["float", "signless", "signed", "index", "complex", "other"]
    """"signed" stands for the `si` and `ui` types."""
    bits: int
    type: Handle = None
    name: str = ""
    """As MLIR spells it. A type that a plan makes up has only this."""


class ReshapeKind(Flag):
    CAST = auto()
    REASSOCIATIVE = auto()
    """An expand or a collapse."""
    FLOW = auto()
    """The flow dialect's, which takes the dynamic sizes of both sides."""
    BY_SHAPE = auto()
    """It takes its result's shape as a tensor."""


class WallKind(Enum):
    OTHER = auto()
    BOUNDARY = auto()
    """A constant, an import, a return or the like: nothing beyond it is left to fuse with."""
    COMPUTE = auto()
    """IREE may fuse with it, though we can't change it."""
    EXTRACT = auto()
    """It picks one element by its indices."""
    DISPATCH = auto()
    RESHAPE = auto()


@dataclass(eq=False, repr=False, slots=True)
class Wall:
    """An op that no reshape can cross."""

    op: Handle
    kind: WallKind = WallKind.OTHER
    in_block: bool = True
    in_dispatch: bool = False
    """It is a formed dispatch, or stands inside one."""
    refusal: Refusal | None = None
    """The reason, unless it is only that no family describes the op."""
    has_unit_dim: bool = False
    host: "Node | None" = None
    """The node in whose body it stands."""


@dataclass(eq=False, repr=False, slots=True)
class Tensor:
    """A value where edges start: anything but the result of a reshape."""

    value: Handle
    shape: Shape
    element: Element
    node: "Node | None" = None
    wall: Wall | None = None
    """A block's argument has neither a node nor a wall."""
    dims: Dims = ()
    uniform: bool = False
    """All elements are alike, as in an empty or a fill, so it can be made again in any shape."""
    twin: "Tensor | None" = None
    """An earlier tensor with the same elements. IREE marks an argument once for each shape it is read in."""
    guarded: Refusal | None = None
    """It is an overwritten buffer that pins some op, or lies on the way from one."""
    is_unshared_weight: bool = False
    """It is known once the module is loaded, and only one op reads it. Set in a stage that inspects."""
    uses: list["Operand"] = field(default_factory=list)
    """All that ever read it; `readers` gives those that still do."""

    @property
    def op(self) -> Handle:
        owner = self.node or self.wall
        return owner and owner.op

    @property
    def view(self) -> "View":
        return View(self, self.shape)


@dataclass(eq=False, repr=False, slots=True)
class Reshape:
    """One reshape op in the chain between a tensor and its readers."""

    op: Handle
    position: int
    kind: ReshapeKind
    shape: Shape
    source: Tensor
    previous: "Reshape | None"
    chain_kinds: ReshapeKind
    expands: bool = False

    def chain(self) -> Iterator["Reshape"]:
        """From this reshape back to the source."""
        reshape: Reshape | None = self
        while reshape:
            yield reshape
            reshape = reshape.previous


class View(NamedTuple):
    """`source` in another shape. `reshape` is the last op of the chain that gave it that shape."""

    source: Tensor
    shape: Shape
    reshape: Reshape | None = None

    def reshaped(self, shape: Shape) -> "View":
        return View(self.source, shape, self.reshape)


@dataclass(eq=False, repr=False, slots=True)
class Operand:
    """The end of an edge: a node or a wall wants `source` in `shape`."""

    number: int
    value: Handle
    """What the op reads in the IR as it stands; None for an op that the plan adds."""
    source: Tensor
    shape: Shape
    reshape: Reshape | None = None
    node: "Node | None" = None
    wall: Wall | None = None
    dims: Dims = ()
    redirected: bool = False
    only_size: bool = False
    """It asks for a size, and reads no element."""
    indices: tuple[Expr, ...] | None = None
    """For an extract that now reads another tensor: its indices, in terms of those that it had."""

    @property
    def op(self) -> Handle:
        owner = self.node or self.wall
        return owner and owner.op

    @property
    def view(self) -> View:
        return View(self.source, self.shape, self.reshape)

    @property
    def user(self) -> "Node | None":
        """Its node, or the node in whose body its wall stands."""
        return self.wall.host if self.wall else self.node

    @property
    def is_dead(self) -> bool:
        user = self.user
        return user is not None and user.dead

    @property
    def is_direct(self) -> bool:
        return self.shape == self.source.shape


def readers(tensor: Tensor) -> list[Operand]:
    return [
        use
        for use in dict.fromkeys(tensor.uses)
        if use.source is tensor and not use.only_size and not use.is_dead
    ]


def is_asked_for_size(tensor: Tensor) -> bool:
    """By an op in a nested region, which can't be given the size in any other way."""
    return any(use.only_size for use in tensor.uses)


_NOT_INSPECTED = Inspection()


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """An op that has described itself, or one that the plan adds."""

    id: int
    op: Handle
    """For a node that the plan adds, the op whose location it takes."""
    position: int
    nest: Nest
    """The description as it was before any edit."""
    loops: list[Loop]
    traits: Traits
    inputs: list[Operand] = field(default_factory=list)
    results: list[Tensor] = field(default_factory=list)
    pinned: Refusal | None = None
    """Why it may not change at all."""
    placed: bool = False
    """It says which device it runs on, so its work may not move into another op."""
    hides_sizes: bool = False
    """Its types are dynamic where the sizes are known."""
    changed: bool = False
    old_indices: tuple[Expr, ...] | None = None
    """The index of each loop of `nest`, in terms of `loops`. None while they are the same loops."""
    cause: Reshape | None = None
    """The reshape whose move changed it."""
    added: bool = False
    body: Expr | None = None
    """What an added generic yields."""
    replaces: bool = False
    """It is added in the place of `op`, and takes its attributes."""
    is_clone: bool = False
    """It is added as a second `op`, with the same body and attributes."""
    dead: bool = False
    sunk: bool = False
    """The plan has moved it down to `position`."""
    reads_indices: bool | None = None
    """Whether its body asks for a loop's index. Known only in a block that has a lookup."""
    lookup: "Lookup | None" = None
    inspected: Inspection = _NOT_INSPECTED
    blocks: "Blocks | None" = None

    @property
    def kind(self) -> Kind:
        """`OPAQUE` for an op that has to stay, so that no rewrite mistakes it for one that could go."""
        stays = self.pinned or (self.placed and self.traits.kind in MOVES_DATA)
        return Kind.OPAQUE if stays else self.traits.kind

    @property
    def has_reduction(self) -> bool:
        return any(loop.reduction for loop in self.loops)

    def tensors(self) -> list[Operand | Tensor]:
        return [*self.inputs, *self.results]

    def extents(self, loop: int) -> list[Size]:
        """The size of each dim that follows `loop`."""
        return [t.shape[dim] for t in self.tensors() for dim, follows in enumerate(t.dims) if follows == loop]

    def loop_sizes(self) -> Shape:
        """Each loop's size in its first tensor; 1 where no dim follows it."""
        sizes = [ONE] * len(self.loops)
        for tensor in reversed(self.tensors()):
            for loop, size in zip(tensor.dims, tensor.shape, strict=True):
                sizes[loop] = size
        return tuple(sizes)

    def declared_shapes(self) -> dict[Operand | Tensor, Shape]:
        """The shapes for its types. Verifiers want a loop static in all its dims, if it is in one.

        These differ from the tensors' own only where a fact was dropped, such as `a * b == 6`.
        """
        shapes = {tensor: tensor.shape for tensor in self.tensors()}
        pairs = {pair for tensor in shapes for pair in zip(tensor.dims, tensor.shape, strict=True)}
        if len(pairs) == len(dict(pairs)):
            return shapes
        equal = (pair for pair in pairs if self.loops[pair[0]].extents is Extents.EQUAL)
        static = {loop: size for loop, size in sorted(equal) if size.static is not None}
        if all(size.static is not None or loop not in static for loop, size in pairs):
            return shapes
        return {tensor: tuple(map(static.get, tensor.dims, tensor.shape)) for tensor in shapes}

    def new_number(self, loop: int) -> int:
        """The outermost of the loops that one of the op's own loops has become."""
        return loop if self.old_indices is None else next(loops_in(self.old_indices[loop]))

    @property
    def window(self) -> Operand | Tensor | None:
        """The part that a slice takes or an insert puts. Its type may leave out unit dims."""
        kind = self.traits.kind
        return self.results[0] if kind is Kind.SLICE else self.inputs[0] if kind is Kind.INSERT else None

    def window_length(self, loop: int) -> Size:
        window = self.window
        assert window is not None
        return window.shape[window.dims.index(loop)] if loop in window.dims else ONE

    def is_whole(self, loop: int) -> bool:
        """Every dim that follows `loop` is covered from end to end, in order."""
        described = self.loops[loop]
        if described.extents is Extents.EQUAL:
            return True
        sizes = self.extents(loop) + ([self.window_length(loop)] if self.window else [])
        return (described.low, described.high, described.stride) == (ZERO, ZERO, ONE) and len(set(sizes)) == 1

    def why_kept(self) -> Refusal | None:
        """Why its work may not be folded into other ops."""
        return self.pinned or (Refusal("it is placed on a device by its attributes") if self.placed else None)

    def why_fixed(self, loop: int) -> Refusal | None:
        described = self.loops[loop]
        if refusal := self.pinned or described.fixed:
            return refusal
        if described.stride != ONE:
            return Refusal("it takes that dim with a stride")
        if described.extents in (Extents.EQUAL, Extents.UNCHECKED) and len(set(self.extents(loop))) > 1:
            return Refusal("its operands' sizes for that loop can't be shown to be equal")
        return None


class Blocks(NamedTuple):
    """Has an op written as an `scf.for` over parts of one loop."""

    loop: int
    step: Size
    """The length of a part, which is this divided by `per` and rounded down to whole tiles of rows."""
    per: Size


class Lookup(NamedTuple):
    """Says that each element of a node's result is one element of `table`, as in an embedding."""

    table: Operand
    indices: tuple[Expr, ...]
    """For each dim of the table: a loop of the node, or an index computed from its inputs."""
    row_loops: Dims
    """The loops that the computed indices depend on."""


@dataclass(eq=False, repr=False, slots=True)
class SizeQuery:
    """An op that asks for one size of a value that a rewrite may replace."""

    op: Handle
    position: int
    size: Size
    source: Tensor
    reshape: Reshape | None


@dataclass(eq=False, repr=False)
class Graph:
    sizes: AvailableSizes
    nodes: list[Node] = field(default_factory=list)
    """In program order, followed by those that the plan added."""
    reshapes: list[Reshape] = field(default_factory=list)
    wall_operands: list[Operand] = field(default_factory=list)
    size_queries: list[SizeQuery] = field(default_factory=list)
    refused: list[Wall] = field(default_factory=list)
    """The walls that have a reason."""
    journal: Journal = field(default_factory=Journal)
    is_unfinished: bool = False
    """The plan could go further once its edits are written and the block is read again."""

    def operands(self) -> Iterator[Operand]:
        for node in self.nodes:
            yield from node.inputs
        yield from self.wall_operands
