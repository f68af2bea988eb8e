"""Splits a transposed convolution into phases, none of which multiplies an inserted zero.

It reaches linalg as `y[i] = sum(stuffed[i + k] * w[k])`, where `stuffed` has the elements of `x` at every
`stride`-th place. The results whose `i % stride` is the same meet `x` at the same taps, so each such phase
is an ordinary convolution with a part of the filter.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

from iree_reshape.core.expr import Binary
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, Size
from iree_reshape.kernels.formula.index import Index, Role
from iree_reshape.kernels.grouping.bodies import Bodies
from iree_reshape.kernels.grouping.claims import Claim, Claimer, root_loops
from iree_reshape.kernels.grouping.space import Indices, Space

_MAX_PHASES = 16
"""Each is a kernel to compile."""


class _Stuffed(NamedTuple):
    """One dim that holds inserted zeros."""

    place: int
    tap: int
    """The loops `i` and `k`."""
    low: int
    stride: int


def phases_of(claim: Claim, claimer: Claimer, bodies: Bodies) -> list[Claim]:
    """Claims with the same members, which together compute their results. Maybe just `claim`."""
    root, *others = claim.members
    stuffed = list(_stuffed_dims(root, bodies)) if claim.kind == "contraction" else []
    if not stuffed or prod(dim.stride for dim in stuffed) > _MAX_PHASES:
        return [claim]
    phases = []
    for firsts in product(*(range(dim.stride) for dim in stuffed)):
        phase = claimer.start(
            claim.kind, root, partial(_loops, root, dict(zip(stuffed, firsts, strict=True)))
        )
        phase.absorbed = claim.absorbed
        if not all(claimer.join(phase, node) for node in others):
            return [claim]
        phases.append(phase)
    return phases


def _stuffed_dims(root: Node, bodies: Bodies) -> Iterator[_Stuffed]:
    image, sizes = root.inputs[0], root.loop_sizes()
    insert = image.source.node
    if not root.traits.multiply_adds or insert is None or insert.kind is not Kind.INSERT:
        return
    if (padding := bodies.uniform(insert.inputs[1].source)) is None or padding.data != 0:
        return
    pairs = zip(
        image.dims[::-1], image.shape[::-1], insert.loops[::-1], image.source.shape[::-1], strict=False
    )
    for loop, size, window, whole in pairs:
        access, low, stride = root.loops[loop].access, window.low.static, window.stride.static
        if size != whole or not isinstance(access, Binary) or low is None or not stride:
            return
        if (
            window.stride != ONE
            and access.operator == "+"
            and isinstance(access.lhs, int)
            and isinstance(access.rhs, int)
        ):
            place, tap = sorted((access.lhs, access.rhs), key=lambda x: root.loops[x].reduction)
            is_even = Size(stride).divides(sizes[place]) or (sizes[place].static or 0) >= stride
            is_window = root.loops[tap].reduction and not root.loops[place].reduction
            if is_window and is_even and (sizes[tap].static or 0) >= stride:
                yield _Stuffed(place, tap, low, stride)


def _loops(root: Node, firsts: dict[_Stuffed, int], space: Space) -> Indices:
    steps = {dim.place: (first, dim.stride) for dim, first in firsts.items()}
    steps |= {dim.tap: ((dim.low - first) % dim.stride, dim.stride) for dim, first in firsts.items()}

    def add(number: int, role: Role, size: Size) -> Index:
        first, stride = steps.get(number, (0, 1))
        count = (
            size.exactly_over(Size(stride))
            if size.static is None
            else Size(len(range(first, size.static, stride)))
        )
        return space.add(role, count) * stride + first

    return root_loops(root, add)
