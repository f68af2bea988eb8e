"""Gives the factors of each contraction and attention the form in which its kernel reads them fastest."""

from collections.abc import Container
from dataclasses import replace

from iree_reshape.core.graph import Tensor
from iree_reshape.core.refusal import Refusal
from iree_reshape.kernels.choosing.attention import parts_of
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.terms import Term, find
from iree_reshape.kernels.grouping.groups import Formed
from iree_reshape.kernels.raising.activations import Activation, Converted, Temporaries
from iree_reshape.kernels.raising.constants import BitsOf
from iree_reshape.kernels.raising.integers import is_of_bytes, raise_integers
from iree_reshape.kernels.raising.nibbles import raise_nibbles
from iree_reshape.targets.vector_units import VectorUnit

_READS_TO_CONVERT = 16
"""An element that is read fewer times than this is converted where it is read."""


def raise_factors(
    groups: list[Formed],
    private: Container[Tensor],
    weights: Container[Tensor],
    bits_of: BitsOf,
    unit: VectorUnit,
) -> list[Formed]:
    """There may be new groups among the results. Only kernels read the tensors that are `private`."""
    raised: list[Formed] = []
    temporaries = Temporaries()
    for formed in groups:
        parts = []
        for part in formed.parts:
            factors = _factors(part)
            weight = next(
                (x for x in factors if {y.data in weights for y in find("load", x) if y.loops} == {True}),
                None,
            )
            others = [x for x in factors if x is not weight]
            found: Group | Refusal | None = None
            if weight and is_of_bytes(weight) and len(others) == 1:
                if is_of_bytes(others[0]):
                    found = raise_integers(part, others[0], weight, unit.dots, bits_of, temporaries)
                elif unpacked := raise_nibbles(part, weight, bits_of):
                    part, others = unpacked, [x for x in _factors(unpacked) if not find("index", x)]
            if isinstance(found, Refusal):
                formed.note = f"no integer dot products, since {found.reason}"
            parts.append(found if isinstance(found, Group) else _converted_once(part, others, temporaries))
        formed.parts = parts
        temporaries.store_new(raised, formed)
        raised.append(formed)
    loaded = {tensor for formed in raised for tensor in formed.loaded}
    for formed in raised:
        unread = {x for x in formed.stored if x in private and x not in loaded}
        formed.parts = [
            replace(x, stores=tuple(y for y in x.stores if y.data not in unread)) for x in formed.parts
        ]
    return raised


def _factors(group: Group) -> list[Term]:
    if group.kind == "attention" and (parts := parts_of(group)):
        return [parts.key, parts.value]
    products = [
        x.operands[0]
        for x in group.find("reduce")
        if x.data in ("addf", "addi") and group.kind == "contraction"
    ]
    return [factor for x in products if x.op in ("mulf", "muli") for factor in x.operands]


def _converted_once(group: Group, factors: list[Term], temporaries: Temporaries) -> Group:
    changes = {}
    for factor in factors:
        activation, reads = (
            Activation.of(factor),
            group.typical(x for x in group.sizes if x not in factor.loops),
        )
        if activation and activation.load.type != factor.type and reads >= _READS_TO_CONVERT:
            converted = Converted.for_(activation)
            loaded = terms.load(
                temporaries.converted(converted), factor.type, [converted.place(activation.load.indices)]
            )
            changes[factor] = terms.pad(loaded, activation.padding, activation.bounds)
    return group.replacing(changes)
