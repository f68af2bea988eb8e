"""Gives the factors of each contraction and attention the form in which its kernel reads them fastest."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from iree_reshape.core.graph import Tensor
from iree_reshape.core.refusal import Refusal
from iree_reshape.kernels.choosing.attention import parts_of
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.terms import KernelTerm, find
from iree_reshape.kernels.grouping.groups import Formed
from iree_reshape.kernels.raising.activations import Activation, Converted, Temporaries
from iree_reshape.kernels.raising.bfloats import raise_bfloats
from iree_reshape.kernels.raising.constants import BitsOf
from iree_reshape.kernels.raising.integers import is_of_bytes, raise_integers
from iree_reshape.kernels.raising.nibbles import raise_nibbles
from iree_reshape.ops.analysis.dispatches import ByteSum
from iree_reshape.targets.vector_units import VectorUnit

_READS_TO_CONVERT = 16
"""An element that is read fewer times than this is converted where it is read."""


@dataclass
class Raiser:
    private: Container[Tensor]
    """The tensors that only kernels read."""
    weights: Container[Tensor]
    bits_of: BitsOf
    unit: VectorUnit
    _temporaries: Temporaries = field(default_factory=Temporaries)

    def raised(self, groups: list[Formed]) -> list[Formed]:
        """There may be new groups among the results."""
        raised: list[Formed] = []
        for formed in groups:
            formed.parts = [self._raised(part, formed) for part in formed.parts]
            loads = (x for part in formed.parts for x in part.find("load"))
            formed.read_flat |= {x.data for x in loads if len(x.indices) != len(x.data.shape)}
            self._temporaries.store_new(raised, formed)
            raised.append(formed)
        for formed in raised:
            formed.parts = list(map(self._temporaries.reading_copies, formed.parts))
        loaded = {tensor for formed in raised for tensor in formed.loaded}
        for formed in raised:
            unread = {x for x in formed.stored if x in self.private and x not in loaded}
            formed.parts = [
                replace(x, stores=tuple(y for y in x.stores if y.data not in unread)) for x in formed.parts
            ]
        return raised

    def _raised(self, group: Group, formed: Formed) -> Group:
        if group.kind == "attention" and (parts := parts_of(group)):
            return self._converted_once(
                group, [x for x in (parts.key, parts.value) if not self._is_weight(x)]
            )
        if not (factors := _factors(group)):
            return group
        factor, weight = factors[::-1] if self._is_weight(factors[0]) else factors
        floats, integers = ([x for x in self.unit.dots if x.is_float is kind] for kind in (True, False))
        if is_of_bytes(weight) and is_of_bytes(factor):
            found = raise_integers(group, factor, weight, integers, self.bits_of, self._temporaries)
            if not isinstance(found, Refusal):
                formed.sum = ByteSum.MOVED_SCALES if found.moves_scales else ByteSum.EXACT
                return found.group
            formed.note = f"no integer dot products, since {found.reason}"
        elif is_of_bytes(weight) and (unpacked := raise_nibbles(group, weight, self.bits_of)):
            return self._converted_once(unpacked, [x for x in _factors(unpacked) if not find("index", x)])
        for dot in floats:
            # A weight that another op reads too is not stored a second time.
            bits_of = self.bits_of if all(x.data in self.private for x in find("load", weight)) else None
            if paired := raise_bfloats(group, factor, weight, dot, bits_of, self._temporaries):
                return paired
        return self._converted_once(group, [x for x in factors if not self._is_weight(x)])

    def _is_weight(self, factor: KernelTerm) -> bool:
        return {x.data in self.weights for x in find("load", factor) if x.loops} == {True}

    def _converted_once(self, group: Group, factors: list[KernelTerm]) -> Group:
        changes = {}
        for factor in factors:
            activation = Activation.of(factor)
            reads = group.typical(x for x in group.sizes if x not in factor.loops)
            if activation and activation.load.type != factor.type and reads >= _READS_TO_CONVERT:
                converted = Converted.for_(activation)
                place = converted.place(activation.load.indices)
                loaded = terms.load(self._temporaries.converted(converted), factor.type, [place])
                changes[factor] = terms.pad(loaded, activation.padding, activation.bounds)
        return group.replacing(changes)


def _factors(group: Group) -> tuple[KernelTerm, ...]:
    """Two, if it is a sum of products."""
    sums = (x for x in group.find("reduce") if x.data in ("addf", "addi") and group.kind == "contraction")
    return next((x.operands[0].operands for x in sums if x.operands[0].op in ("mulf", "muli")), ())
