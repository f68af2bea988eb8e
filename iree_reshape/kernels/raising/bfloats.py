"""Has a contraction of bf16 numbers use the CPU's dot product, which takes two steps at once, in f32."""

from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Role
from iree_reshape.kernels.formula.terms import KernelTerm, constant
from iree_reshape.kernels.raising.activations import Activation, Temporaries
from iree_reshape.kernels.raising.constants import BitsOf, evaluate
from iree_reshape.kernels.raising.words import Words
from iree_reshape.targets.vector_units import Dot


def raise_bfloats(
    group: Group,
    factor: KernelTerm,
    weight: KernelTerm,
    dot: Dot,
    bits_of: BitsOf | None,
    temporaries: Temporaries,
) -> Group | None:
    """With `bits_of`, a weight that the file holds is laid out anew."""
    if not all(x.op == "extf" and x.type == "f32" and x.operands[0].type == "bf16" for x in (factor, weight)):
        return None
    (total,), summed = group.find("reduce"), set(group.loops_of(Role.REDUCTION))
    activation, (loaded,) = Activation.of(factor.operands[0]), weight.operands
    if not activation or activation.padding is not constant(0, "bf16"):
        return None
    if loaded.op != "load" or not summed or not loaded.loops >= summed:
        return None
    # Whatever lies behind the last channel may be NaN, so the last word can't be filled.
    words = Words(group, activation, loaded, dot, may_fill=False)
    if words.steps == 1:
        return None
    bits, loops = terms.load(loaded.data, "i16", loaded.indices), {x: group.sizes[x] for x in words.loops}
    values = evaluate(bits, loops, bits_of) if bits_of else None
    right = words.of_load(loaded) if values is None else words.of_values(values, words.loops)
    left = words.of_activation(activation._replace(padding=constant(0, "i16")), temporaries)
    return words.group.replacing({total: words.sum(left, right)})
