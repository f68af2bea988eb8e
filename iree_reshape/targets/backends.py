"""What each of IREE's back ends can compile. A new back end is one more line in `_BACKENDS`."""

from collections.abc import Iterable
from typing import NamedTuple

from iree_reshape.core.graph import Element, Node, Operand
from iree_reshape.core.nest import Extents
from iree_reshape.core.reassociation import reassociation
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape, Size, product, without_units
from iree_reshape.targets.cpus import Cpu

_WIDEST_VECTOR = Size(16)


class Target(NamedTuple):
    """The defaults are for a back end that we know nothing about."""

    gathers_sub_byte: bool = False
    selects_complex: bool = False
    cpu: Cpu | None = None
    """Set if the module is built for CPUs alone."""

    def why_no_gather(self, element: Element) -> Refusal | None:
        if 0 < element.bits < 8 and not self.gathers_sub_byte:
            return Refusal(
                "HIP and CUDA can't gather sub-byte elements, and the module may be built for them"
            )
        return None

    def why_no_select(self, element: Element) -> Refusal | None:
        if element.kind == "complex" and not self.selects_complex:
            return Refusal(
                "Vulkan and Metal can't select between complex numbers, and the module may be built for them"
            )
        return None


# By the name in `#hal.executable.target<...>`.
_BACKENDS = {
    "llvm-cpu": Target(gathers_sub_byte=True, selects_complex=True, cpu=Cpu()),
    "rocm": Target(selects_complex=True),
    "cuda": Target(selects_complex=True),
    "vulkan-spirv": Target(gathers_sub_byte=True),
    "metal-spirv": Target(gathers_sub_byte=True),
}


def common_target(backends: Iterable[str], features: Iterable[frozenset[str]] = ()) -> Target:
    """What all of `backends` compile. A module that names none may be built for any.

    `features` has those of each CPU among them.
    """
    targets = [_BACKENDS.get(name, Target()) for name in backends] or [Target()]
    cpu = Cpu(frozenset.intersection(*list(features) or [frozenset()]))
    abilities = (name for name in Target._fields if name != "cpu")
    return Target(
        **{name: all(getattr(target, name) for target in targets) for name in abilities},
        cpu=cpu if all(target.cpu is not None for target in targets) else None,
    )


def is_sub_byte(element: Element) -> bool:
    """An `i1` is not: IREE stores a byte for each."""
    return 1 < element.bits < 8


def why_inside_byte(element: Element, counts: Iterable[Size]) -> Refusal | None:
    """No back end reliably reads or writes a run of elements that starts or ends inside a byte."""
    if is_sub_byte(element) and not all(Size(8).divides(x.times(Size(element.bits))) for x in counts):
        return Refusal("its sub-byte elements would be cut inside a byte")
    return None


def why_not_stored(element: Element, shape: Shape) -> Refusal | None:
    """For the result of a new or narrowed op. The CPU back end can't mask a store of sub-byte elements."""
    if not is_sub_byte(element) or product(shape).divides(_WIDEST_VECTOR):
        return None
    if _WIDEST_VECTOR.divides(without_units(shape)[-1]):
        return None
    return Refusal("IREE can't store rows of sub-byte elements that don't fill whole vectors")


def concat_needs_lowering(concat: Node) -> bool:
    """After its global-optimization phase, IREE compiles only a concat along the first dim."""
    return concat.nest.loops[0].extents is Extents.WINDOW and concat.loops[0].extents is not Extents.WINDOW


def why_no_expand_or_collapse(edge: Operand) -> Refusal | None:
    """For every back end, IREE 3.14 crashes as it moves a reshape through a bitcast of complex numbers."""
    start, goal = edge.source.shape, edge.shape
    expands_after = _is_complex_bitcast(edge.source.node) and reassociation(start, goal) is None
    collapses_before = _is_complex_bitcast(edge.node) and reassociation(goal, start) is None
    if expands_after or collapses_before:
        return Refusal("IREE crashes on an expand after a complex bitcast, or a collapse before one")
    return None


def _is_complex_bitcast(node: Node | None) -> bool:
    if node is None or not node.traits.bubbled_by_iree:
        return False
    return "complex" in (node.inputs[0].source.element.kind, node.results[0].element.kind)
