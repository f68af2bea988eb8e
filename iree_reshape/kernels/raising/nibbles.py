"""Keeps a 4-bit weight as eight steps of the sum in each 32-bit lane, and widens it in registers.

However the program unpacks it, its values are computed at build time and packed anew. Nothing is rounded
otherwise than in the program.
"""

from dataclasses import replace

import numpy as np

from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import ZERO, Index, Role, Variable, linearize
from iree_reshape.kernels.formula.terms import KernelTerm, apply, constant, convert
from iree_reshape.kernels.raising.constants import BitsOf, evaluate, new_weight

_PER_WORD = 8


def raise_nibbles(group: Group, weight: KernelTerm, bits_of: BitsOf) -> Group | None:
    """None unless the weight's integers, with or without their zero points, have 4 bits."""
    integer = next(
        (x.operands[0] for x in terms.walk(weight)[::-1] if x.op in ("sitofp", "uitofp") and _sums(x)), None
    )
    for codes in [] if integer is None else [integer, *integer.operands[: integer.op == "subi"]]:
        if codes.type != "i1" and (raised := _packed(group, codes, bits_of)):
            return raised
    return None


def _sums(term: KernelTerm) -> bool:
    return any(loop.role is Role.REDUCTION for loop in term.loops)


def _packed(group: Group, codes: KernelTerm, bits_of: BitsOf) -> Group | None:
    placeholder = KernelTerm("input", codes.type)
    others = group.replacing({codes: placeholder})
    indices = {index for term in terms.walk(*others.stores) for index in term.indices}
    block = _one_run([x for x in group.loops_of(Role.REDUCTION) if x in codes.loops], indices, group)
    length = group.size_of(block).static
    if not block or length is None or length % _PER_WORD:
        return None
    outer = [loop for loop in group.sizes if loop in codes.loops and loop not in block]
    values = evaluate(codes, {loop: group.sizes[loop] for loop in (*outer, *block)}, bits_of)
    if values is None or not (values.min() >= -8 and values.max() <= (15 if values.min() >= 0 else 7)):
        return None
    nibbles = values.reshape(*values.shape[: len(outer)], -1).astype(np.uint8) & 15
    word, step = (Variable(Role.REDUCTION, max(x.number for x in group.sizes) + n) for n in (1, 2))
    words = new_weight(
        np.ascontiguousarray(nibbles[..., ::2] | nibbles[..., 1::2] << 4).view("<i4"), [*outer, word]
    )
    shift = convert(KernelTerm("index", "i64", indices=[Index.of(28) - Index.of(step) * 4]), "i32")
    nibble = apply("shrsi" if values.min() < 0 else "shrui", apply("shli", words, shift), constant(28, "i32"))
    moved = dict.fromkeys(block, ZERO) | {block[-1]: linearize([word, step], [0, _PER_WORD])}
    loops = {loop: size for loop, size in group.loops if loop not in block}
    loops |= {word: Index.of(length // _PER_WORD), step: Index.of(_PER_WORD)}
    others = replace(others, loops=tuple(loops.items()), stores=terms.substitute(others.stores, moved))
    return others.replacing({placeholder: convert(nibble, codes.type)})


def _one_run(loops: list[Variable], indices: set[Index], group: Group) -> list[Variable]:
    """The innermost of `loops` that all `indices` run through as if they were one: a block with one scale."""
    run = loops[-1:]
    for outer in reversed(loops[:-1]):
        if any(index.stride(outer) != index.stride(run[0]) * group.sizes[run[0]] for index in indices):
            break
        run.insert(0, outer)
    return run
