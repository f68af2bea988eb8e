"""Builds the graphs that planners work on, with no MLIR.

    g = GraphBuilder()
    a = g.argument("n x 12")
    grid = g.reshape(g.elementwise(a), "n x 3 x 4")
    g.returns(g.elementwise(grid))

Every method takes and gives `View`s. `GraphBuilder.op` adds any op; the others are common cases of it.
"""

from itertools import count
from string import ascii_lowercase

from iree_reshape.core.available import AvailableSizes, SizeSource
from iree_reshape.core.graph import (
    Element,
    Graph,
    Node,
    Operand,
    Reshape,
    ReshapeKind,
    Tensor,
    View,
    Wall,
    WallKind,
)
from iree_reshape.core.nest import Extents, Kind, Loop, Nest, Traits
from iree_reshape.core.size import Size, product, with_size

F32 = Element("float", 32)
GENERIC = Traits(Kind.LINALG, has_maps=True)
COPY = Traits(Kind.LINALG, has_maps=True, copies=True)
MATMUL = Traits(Kind.LINALG, has_maps=True, multiply_adds=True)


def size(spec):
    """From `12`, `"n"` or `"4*n"`. Each letter is a symbol."""
    factors = (factor.strip() for factor in str(spec).split("*"))
    return product(Size(int(x)) if x.isdigit() else Size(1, (ascii_lowercase.index(x) + 1,)) for x in factors)


def shape(spec):
    """From `"3x4"` or `"n x 4"`."""
    return tuple(map(size, spec.split("x"))) if spec else ()


def node_of(view):
    return view.source.node


def allow(move):
    """The policy that refuses nothing."""


def reasons(stuck):
    return [each.refusal.reason for each in stuck]


def snapshot(graph):
    """Equal before and after, unless a field of a node, an operand or a tensor has changed."""
    operands = list(graph.operands())
    results = [result for node in graph.nodes for result in node.results]
    parts = [*graph.nodes, *operands, *results, *(operand.source for operand in operands)]
    fields = [(part, name, getattr(part, name)) for part in parts for name in part.__slots__]
    return [(id(part), name, list(x) if isinstance(x, list) else x) for part, name, x in fields]


class GraphBuilder:
    def __init__(self, late_sizes=()):
        """Every symbol is available everywhere, but those in `late_sizes`, which no op can use."""
        symbols = [size(letter) for letter in ascii_lowercase if letter not in late_sizes]
        self.graph = Graph(AvailableSizes(SizeSource(symbol, -1, None) for symbol in symbols))
        self._positions = count()

    def argument(self, spec, element=F32):
        return Tensor(None, shape(spec), element).view

    def empty(self, sizes, element=F32):
        return Tensor(None, sizes, element, wall=Wall("empty"), uniform=True).view

    def reshape(self, view, spec):
        position, goal, kind = next(self._positions), shape(spec), ReshapeKind.REASSOCIATIVE
        assert product(goal) == product(view.shape)
        expands = len(goal) > len(view.shape)
        reshape = Reshape(
            f"reshape {position}", position, kind, goal, view.source, view.reshape, kind, expands
        )
        self.graph.reshapes.append(reshape)
        return View(view.source, goal, reshape)

    def op(self, traits, loops, inputs, result_dims, result_shape):
        """`inputs` pairs each view with the loops that its dims follow."""
        position = next(self._positions)
        nest = Nest(loops, dict(enumerate(dims for _, dims in inputs)), [result_dims], traits=traits)
        node = Node(len(self.graph.nodes), f"op {position}", position, nest, list(loops), traits)
        for number, (view, dims) in enumerate(inputs):
            node.inputs.append(Operand(number, None, *view, node, dims=dims))
            view.source.uses.append(node.inputs[-1])
        node.results.append(Tensor(None, result_shape, inputs[0][0].source.element, node, dims=result_dims))
        self.graph.nodes.append(node)
        return node.results[0].view

    def generic(self, maps, *views, traits=GENERIC):
        """`maps` is as in einsum: `"ik,kj->ij"`. The loops are the letters, in alphabetical order."""
        left, result = maps.split("->")
        operands = list(zip(views, left.split(","), strict=True))
        sizes = {x: extent for view, names in operands for x, extent in zip(names, view.shape, strict=True)}
        letters, result_shape = sorted(sizes), tuple(sizes[x] for x in result)
        loops = [Loop() if x in result else Loop("reduction", reduction=True) for x in letters]
        operands.append((self.empty(result_shape, views[0].source.element), result))
        inputs = [(view, tuple(map(letters.index, names))) for view, names in operands]
        return self.op(traits, loops, inputs, inputs[-1][1], result_shape)

    def elementwise(self, *views, traits=GENERIC):
        names = ascii_lowercase[: len(views[0].shape)]
        return self.generic(",".join([names] * len(views)) + "->" + names, *views, traits=traits)

    def transpose(self, view, maps="ij->ji"):
        return self.generic(maps, view, traits=COPY)

    def matmul(self, lhs, rhs):
        return self.generic("ik,kj->ij", lhs, rhs, traits=MATMUL)

    def slice(self, view, offsets, spec, strides=None):
        dims, loops = _windows(offsets, strides)
        return self.op(Traits(Kind.SLICE), loops, [(view, dims)], dims, shape(spec))

    def insert(self, piece, destination, offsets, strides=None):
        dims, loops = _windows(offsets, strides)
        return self.op(
            Traits(Kind.INSERT), loops, [(piece, dims), (destination, dims)], dims, destination.shape
        )

    def concat(self, dim, *pieces):
        dims = tuple(range(len(pieces[0].shape)))
        loops = [Loop(extents=Extents.WINDOW if each == dim else Extents.EQUAL) for each in dims]
        whole = with_size(pieces[0].shape, dim, Size(sum(piece.shape[dim].static for piece in pieces)))
        return self.op(Traits(Kind.CONCAT), loops, [(piece, dims) for piece in pieces], dims, whole)

    def wall(self, view, kind=WallKind.OTHER):
        """An op that nothing crosses reads `view`. Returns its operand."""
        operand = Operand(0, None, *view, wall=Wall(f"wall {next(self._positions)}", kind))
        view.source.uses.append(operand)
        self.graph.wall_operands.append(operand)
        return operand

    def returns(self, view):
        return self.wall(view, WallKind.BOUNDARY)


def _windows(offsets, strides):
    steps = zip(offsets, strides or [1] * len(offsets), strict=True)
    loops = [Loop(extents=Extents.WINDOW, low=size(offset), stride=size(stride)) for offset, stride in steps]
    return tuple(range(len(loops))), loops
