"""The value of one element, as a tree of terms. A linear layer is

    store(y[i, j], addf(reduce(addf, mulf(load(x[i, k]), load(w[k, j]))), load(bias[j])))

where the reduction runs over the loops whose role is `REDUCTION`. A term's `op` is the name of an op in
MLIR's arith or math dialect, or one of those that are made here.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from enum import Enum
from math import inf, nan
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from iree_reshape.kernels.formula.index import Index, Role, Variable

BITS = {"i1": 8, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}
"""The types that kernels take, and the bits that each has in memory."""

_IDENTITIES = {
    "addf": 0.0, "mulf": 1.0, "max": -inf, "maximumf": -inf, "minimumf": inf, "maxnumf": nan, "minnumf": nan,
    "addi": 0, "muli": 1, "ori": 0, "xori": 0, "andi": -1, "maxui": 0, "minui": -1,
}  # fmt: skip
COMBINERS = {*_IDENTITIES, "maxsi", "minsi"}
"""What a reduction may combine its elements with: the order does not matter, but for rounding.

`max` is a maximum that may or may not pass a NaN on, for a softmax, whose exponentials pass it on anyway.
"""


class KernelTerm:
    """Equal terms are one object, so that comparing and hashing take no time."""

    __slots__ = ("__weakref__", "data", "indices", "loops", "op", "operands", "type")
    _made: ClassVar["WeakValueDictionary[Hashable, KernelTerm]"] = WeakValueDictionary()

    op: str
    type: str
    operands: tuple["KernelTerm", ...]
    indices: tuple[Index, ...]
    data: Any
    loops: frozenset[Variable]
    """Those that its value depends on."""

    def __new__(
        cls,
        op: str,
        type_: str,
        operands: Iterable["KernelTerm"] = (),
        indices: Iterable[Index] = (),
        data: Hashable = None,
    ) -> "KernelTerm":
        operands, indices = tuple(operands), tuple(indices)
        # 0.0 equals -0.0, and NaN nothing.
        key = op, type_, operands, indices, repr(data) if isinstance(data, float) else data
        if (term := cls._made.get(key)) is None:
            term = cls._made[key] = super().__new__(cls)
            term.op, term.type, term.operands, term.indices, term.data = op, type_, operands, indices, data
            loops = set().union(*(x.loops for x in operands), *(x.loops for x in indices))
            bound = {"reduce": Role.REDUCTION, "attention": Role.KEY}.get(op)
            term.loops = frozenset(loop for loop in loops if loop.role is not bound)
        return term

    def with_(self, **changes: Any) -> "KernelTerm":
        fields = {"operands": self.operands, "indices": self.indices, "data": self.data} | changes
        return KernelTerm(self.op, self.type, **fields)

    @property
    def bounds(self) -> list[tuple[Index, Index]]:
        """Of a pad, or of a test for being inside one."""
        return list(zip(self.indices[::2], self.indices[1::2], strict=True))


class MaskedRows(Enum):
    """What an attention gives where a softmax is NaN."""

    NAN = "a softmax that the program spells out"
    ZERO_IF_HIDDEN = "the attention op: zeros if every key is masked"
    ZERO_IF_NAN = "a softmax whose NaNs the program replaces with 0"


def is_float(type_: str) -> bool:
    return "f" in type_


def constant(value: float, type_: str) -> KernelTerm:
    return KernelTerm("constant", type_, data=float(value) if is_float(type_) else int(value))


def apply(op: str, *operands: KernelTerm) -> KernelTerm:
    """An op whose result has the type of its last operand."""
    return KernelTerm(op, operands[-1].type, operands)


def convert(term: KernelTerm, type_: str) -> KernelTerm:
    """From one float type to another, or from one signed integer type to another."""
    if term.type == type_:
        return term
    if term.op in ("extsi", "extui") and term.operands[0].type == type_:
        return term.operands[0]
    widens = BITS[term.type] < BITS[type_]
    names = ("truncf", "extf") if is_float(type_) else ("trunci", "extsi")
    return KernelTerm(names[widens], type_, [term])


def load(buffer: Hashable, type_: str, indices: Iterable[Index]) -> KernelTerm:
    return KernelTerm("load", type_, indices=indices, data=buffer)


def store(buffer: Hashable, indices: Iterable[Index], value: KernelTerm) -> KernelTerm:
    return KernelTerm("store", value.type, [value], indices, buffer)


def pad(loaded: KernelTerm, padding: KernelTerm, bounds: Iterable[tuple[Index, Index]]) -> KernelTerm:
    """`loaded` where `0 <= index < size` for each of `bounds`. Elsewhere nothing is read."""
    indices = [index for pair in bounds for index in pair]
    return KernelTerm("pad", loaded.type, [loaded, padding], indices) if indices else loaded


def padded(term: KernelTerm, padding: KernelTerm, bounds: list[tuple[Index, Index]]) -> KernelTerm:
    """As `pad`, of any term. Its loads keep to the bounds too."""
    if term.op == "load" or not bounds:
        return pad(term, padding, bounds)
    if term.op == "pad" and term.operands[1] is padding:
        return pad(term.operands[0], padding, bounds + term.bounds)
    guarded = {x: pad(x, constant(0, x.type), bounds) for x in find("load", term) if x.loops}
    guarded |= {x: pad(x.operands[0], x.operands[1], bounds + x.bounds) for x in find("pad", term)}
    inside = KernelTerm("inside", "i1", indices=[index for pair in bounds for index in pair])
    return apply("select", inside, replace(term, guarded), padding)


def without_bounds(
    roots: Iterable[KernelTerm], holds: Callable[[tuple[Index, Index]], bool]
) -> tuple[KernelTerm, ...]:
    """Without the tests of those bounds that are known to hold."""

    def change(term: KernelTerm) -> KernelTerm:
        if term.op not in ("pad", "inside"):
            return term
        if needed := [x for pair in term.bounds if not holds(pair) for x in pair]:
            return term.with_(indices=needed)
        return term.operands[0] if term.op == "pad" else constant(1, "i1")

    return rewrite(roots, change)


def reduce(combiner: str, element: KernelTerm) -> KernelTerm:
    return KernelTerm("reduce", element.type, [element], data=combiner)


def attention(score: KernelTerm, value: KernelTerm, masked_rows: MaskedRows) -> KernelTerm:
    """The sum over the keys of `softmax(score) * value`."""
    return KernelTerm("attention", value.type, [score, value], data=masked_rows)


def identity(combiner: str, type_: str) -> float:
    if combiner in _IDENTITIES:
        return _IDENTITIES[combiner]
    lowest = -1 if type_ == "i1" else -(1 << BITS[type_] - 1)
    return lowest if combiner == "maxsi" else -lowest - 1


def walk(*roots: KernelTerm) -> list[KernelTerm]:
    """Each term once, after its operands."""
    found: dict[KernelTerm, None] = {}

    def visit(term: KernelTerm) -> None:
        if term not in found:
            for operand in term.operands:
                visit(operand)
            found[term] = None

    for root in roots:
        visit(root)
    return list(found)


def find(op: str, *roots: KernelTerm) -> list[KernelTerm]:
    return [term for term in walk(*roots) if term.op == op]


def rewrite(
    roots: Iterable[KernelTerm], change: Callable[[KernelTerm], KernelTerm]
) -> tuple[KernelTerm, ...]:
    """From the leaves up: `change` gets each term with its operands already changed."""
    roots, changed = tuple(roots), dict[KernelTerm, KernelTerm]()
    for term in walk(*roots):
        changed[term] = change(term.with_(operands=[changed[x] for x in term.operands]))
    return tuple(changed[root] for root in roots)


def replace(root: KernelTerm, replacements: Mapping[KernelTerm, KernelTerm]) -> KernelTerm:
    def visit(term: KernelTerm) -> KernelTerm:
        if term not in done:
            done[term] = term.with_(operands=list(map(visit, term.operands)))
        return done[term]

    done = dict(replacements)
    return visit(root)


def substitute(roots: Iterable[KernelTerm], values: Mapping[Variable, Index]) -> tuple[KernelTerm, ...]:
    return rewrite(roots, lambda term: term.with_(indices=[x.substitute(values) for x in term.indices]))
