"""The dataflow of one block, as plain data.

A pass plans by editing this graph; the IR changes only when the bridge writes the graph back.
Fields typed `Any` are MLIR handles, which the planner carries but never looks into.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, NamedTuple

from iree_reshape.core.nest import Dims, Loop, Nest, Span
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, ZERO, Shape, Size
from iree_reshape.core.supply import Supply


class Via(Flag):
    """The kinds of op in a chain of reshapes."""

    CAST = auto()
    GROUPED = auto()
    """tensor.expand_shape or tensor.collapse_shape."""
    FLOW = auto()
    OPAQUE = auto()
    """tensor.reshape."""


@dataclass(eq=False, slots=True)
class Tensor:
    """A value where edges start: anything but the result of a reshape."""

    value: Any
    shape: Shape
    node: "Node | None" = None
    dims: Dims = ()
    uniform: bool = False
    """All elements are alike, as in an empty or a fill, so it can be made again in any shape."""
    uses: list["Port"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Link:
    """One reshape op in the chain between a tensor and its users."""

    op: Any
    position: int
    kind: Via
    shape: Shape
    source: Tensor
    previous: "Link | None"
    chain_kinds: Via

    def chain(self) -> Iterator["Link"]:
        """From this link back to the source."""
        link: Link | None = self
        while link:
            yield link
            link = link.previous


@dataclass(eq=False, slots=True)
class Port:
    """The end of an edge: an operand that wants `source` in `shape`. With no `node`, `op` is a wall."""

    op: Any
    index: int
    """The operand's number; -1 for an input that the op's replacement needs, and finds in `value`."""
    value: Any
    source: Tensor
    link: Link | None
    shape: Shape
    node: "Node | None" = None
    dims: Dims = ()
    redirected: bool = False
    only_size: bool = False
    """It asks for a size, and reads no element."""
    index_order: Dims | None = None
    """For a tensor.extract whose source was transposed: which of its old indices each dim now takes."""

    @property
    def is_direct(self) -> bool:
        return self.shape == self.source.shape

    def redirect(self, source: Tensor, link: Link | None) -> None:
        """Reads `source` from now on. The old source's `uses` still lists this port; see `readers`."""
        self.source, self.link, self.redirected = source, link, True
        source.uses.append(self)


def readers(tensor: Tensor) -> list[Port]:
    return [port for port in tensor.uses if port.source is tensor and not port.only_size]


class Group(NamedTuple):
    """A run of old loops and the run of new loops that replaces it, outermost first."""

    old: Dims
    old_sizes: Shape
    new: Dims


@dataclass(eq=False, slots=True)
class Node:
    """An op that has described itself."""

    op: Any
    name: str
    position: int
    family: Any
    nest: Nest
    loops: list[Loop]
    inputs: list[Port] = field(default_factory=list)
    results: list[Tensor] = field(default_factory=list)
    changed: bool = False
    groups: list[Group] | None = None
    """How the loops were changed; None while they are the op's own."""
    cause: Link | None = None
    """The reshape whose move changed it."""

    @property
    def has_reduction(self) -> bool:
        return any(loop.reduction for loop in self.loops)

    def tensors(self) -> list[Port | Tensor]:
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

    def declared_shapes(self) -> dict[Port | Tensor, Shape]:
        """The shapes for its types. Verifiers want a loop static in all its dims, if it is in one.

        These differ from the tensors' own only where a fact was dropped, such as `a * b == 6`.
        """
        shapes = {tensor: tensor.shape for tensor in self.tensors()}
        static: dict[int, Size] = {}
        dynamic: set[int] = set()
        for tensor in shapes:
            for loop, size in zip(tensor.dims, tensor.shape, strict=True):
                if size.static is None:
                    dynamic.add(loop)
                elif self.loops[loop].span is Span.EQUAL:
                    static[loop] = size
        if dynamic.isdisjoint(static):
            return shapes
        return {tensor: tuple(map(static.get, tensor.dims, tensor.shape)) for tensor in shapes}

    def new_number(self, loop: int) -> int:
        """The outermost of the loops that one of the op's own loops has become."""
        return loop if self.groups is None else next(g.new[0] for g in self.groups if loop in g.old)

    def is_whole(self, loop: int) -> bool:
        """Every dim that follows `loop` is covered from end to end."""
        described = self.loops[loop]
        return described.span is Span.EQUAL or (
            all(margin == ZERO for margin in described.margins) and len(set(self.extents(loop))) == 1
        )

    def why_fixed(self, loop: int) -> Refusal | None:
        described = self.loops[loop]
        if described.fixed:
            return described.fixed
        if described.step != ONE:
            return Refusal("it takes that dim with a stride")
        if described.span is Span.EQUAL and len(set(self.extents(loop))) > 1:
            return Refusal("its operands' sizes for that loop can't be shown to be equal")
        return None


@dataclass(eq=False, slots=True)
class SizeQuery:
    """A tensor.dim of a value that a rewrite may replace."""

    op: Any
    position: int
    size: Size
    source: Tensor
    link: Link | None


@dataclass(eq=False)
class Graph:
    supply: Supply
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    wall_ports: list[Port] = field(default_factory=list)
    size_queries: list[SizeQuery] = field(default_factory=list)
    walls: dict[Any, Refusal] = field(default_factory=dict)
    """The ops that are walls for a reason other than being unknown."""

    def ports(self) -> Iterator[Port]:
        for node in self.nodes:
            yield from node.inputs
        yield from self.wall_ports
