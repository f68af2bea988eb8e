"""Ops that IREE builds wrongly, or not at all, in some of their forms.

A repair may call its own op, which is then left as it is. It returns `NotImplemented` if all is well.
"""

import operator
import threading
from collections.abc import Callable, Container, Sequence
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq
from torch.utils import _pytree as pytree

from iree_reshape.frontends.functions import FUNCTIONS, has_minus, power, wide_remainder

aten = torch.ops.aten
Rule = Callable[..., Any]

HALVES = dict.fromkeys((torch.float16, torch.bfloat16), torch.float32)
_BYTES = dict.fromkeys((torch.uint8, torch.int8), torch.int32)
_ACCUMULATE = (
    aten.sum.dim_IntList, aten.mean.default, aten.mean.dim, aten.prod.default, aten.prod.dim_int,
    aten.var.correction, aten.var_mean.correction, aten.cumsum.default, aten.cumprod.default,
    aten._softmax.default, aten._log_softmax.default, aten.linalg_vector_norm.default,
    aten.avg_pool2d.default, aten.avg_pool3d.default,
)  # fmt: skip
_ORDER = (
    aten.max.default, aten.max.dim, aten.min.default, aten.min.dim, aten.amax.default, aten.amin.default,
    aten.argmax.default, aten.argmin.default, aten.sort.default, aten.topk.default,
    aten.max_pool2d_with_indices.default, aten.floor_divide.default,
)  # fmt: skip
_CHOOSE = (
    aten.maximum.default, aten.minimum.default, aten.clamp.default, aten.clamp.Tensor, aten.hardtanh.default,
)  # fmt: skip
_TAKE_A_SIZE = (aten.add.Tensor, aten.sub.Tensor, aten.mul.Tensor, aten.div.Tensor)
_POOLS = (aten.avg_pool2d.default, aten.max_pool2d_with_indices.default)
MASKS = (torch.bool, torch.uint8)
_running = threading.local()


def repairs(decomposed: Container[Any]) -> dict[Any, Rule]:
    """`decomposed` has the ops that never reach IREE."""
    pointwise = [
        op
        for op in decomposition_table
        if torch.Tag.pointwise in getattr(op, "tags", ())
        and not op._schema.is_mutable
        and op.namespace == "aten"
    ]
    # IREE mistakes the sign of bytes. And it sums halves as halves, where PyTorch rounds only once.
    wider = dict.fromkeys([*pointwise, *_ORDER], _BYTES) | dict.fromkeys(_ACCUMULATE, HALVES | _BYTES)
    rules: dict[Any, list[Rule]] = {
        op: [partial(_widened, op, x)] for op, x in wider.items() if op not in decomposed
    }
    others: list[tuple[Any, Rule]] = [
        *((op, partial(_with_sizes_as_tensors, op)) for op in pointwise if op not in decomposed),
        *(
            (getattr(aten, name).default, partial(_precisely, partial(rule, torch)))
            for name, rule in FUNCTIONS.items()
        ),
        (aten.__lshift__.Tensor, aten.bitwise_left_shift),
        (aten.__rshift__.Tensor, aten.bitwise_right_shift),
        (aten._to_copy.default, _to_copy),
        (aten.as_strided.default, _as_strided),
        (aten.cat.default, _concat),
        (aten.index.Tensor, _with_long_indices),
        (aten.index.Tensor, _index),
        (aten.index_put.default, _index_put),
        (aten.constant_pad_nd.default, _pad),
        *((op, partial(_with_batch, op)) for op in _POOLS),
        (aten.adaptive_max_pool2d.default, _adaptive_max_pool),
        (aten.fmod.Scalar, _fmod),
        (aten.fmod.Tensor, _fmod),
        (aten.pow.Tensor_Scalar, _power_of_integers),
        (aten.pow.Tensor_Scalar, _power_by_fraction),
        (aten.atan2.default, partial(_precisely, _atan2)),
        (aten.eq.Tensor, _equal),
        (aten.pow.Tensor_Tensor, _power),
        (aten.pow.Scalar, _power_of_number),
        (aten.neg.default, _negated),
        (aten.div.Tensor_mode, _floor_divide),
        (aten.div.Scalar_mode, _floor_divide),
        (aten.split_with_sizes.default, _split),
        (aten.eye.default, _eye),
        (aten.eye.m, _eye),
        (aten.sort.stable, _stable_sort),
        *((op, partial(_keeping_nan, op)) for op in _CHOOSE),
        (aten.argmax.default, partial(_finding_nan, aten.argmax.default)),
        (aten.argmin.default, partial(_finding_nan, aten.argmin.default)),
        (aten.max.dim, partial(_with_place_of_nan, aten.max.dim, aten.argmax.default)),
        (aten.min.dim, partial(_with_place_of_nan, aten.min.dim, aten.argmin.default)),
        (aten.sort.default, _sort),
        (aten.topk.default, _top_k),
    ]
    for op, rule in others:
        rules.setdefault(op, []).append(rule)
    return {op: partial(_first_that_applies, each) for op, each in rules.items()}


def _first_that_applies(rules: Sequence[Rule], *arguments: Any, **named: Any) -> Any:
    running = vars(_running).setdefault("rules", set())
    for rule in (rule for rule in rules if rule not in running):
        running.add(rule)
        try:
            if (result := rule(*arguments, **named)) is not NotImplemented:
                return result
        finally:
            running.remove(rule)
    return NotImplemented


def _widened(op: Rule, wider: dict[torch.dtype, torch.dtype], *arguments: Any, **named: Any) -> Any:
    if not any(isinstance(x, Tensor) and x.dtype in wider for x in arguments):
        return NotImplemented
    narrow = op(*arguments, **named)  # Only for its types.
    operands = pytree.tree_map_only(Tensor, lambda x: x.to(wider.get(x.dtype, x.dtype)), arguments)
    wide = op(*operands, **pytree.tree_map_only(torch.dtype, lambda x: wider.get(x, x), named))
    return pytree.tree_map(lambda x, like: x.to(like.dtype), wide, narrow)


def _to_copy(x: Tensor, *, dtype: torch.dtype | None = None, **_: Any) -> Any:
    is_wrong = dtype in _BYTES and x.is_floating_point()
    return x.to(_BYTES[dtype]).to(dtype) if is_wrong else NotImplemented


def _with_sizes_as_tensors(op: Any, *arguments: Any, **named: Any) -> Any:
    """Where an op wants a tensor, IREE takes a size only as the second operand of plain arithmetic."""
    pairs = list(zip(arguments, op._schema.arguments, strict=False))
    is_size = [isinstance(x, torch.SymInt) and str(wanted.type) == "Tensor" for x, wanted in pairs]
    if not any(is_size) or (op in _TAKE_A_SIZE and not is_size[0]):
        return NotImplemented
    dtype = torch.result_type(next((x for x in arguments if isinstance(x, Tensor)), 1), 1)
    operands = zip(arguments, is_size, strict=True)
    return op(*(torch.full((), x, dtype=dtype) if size else x for x, size in operands), **named)


def _precisely(function: Rule, *operands: Tensor) -> Any:
    dtype = torch.result_type(operands[0], operands[-1])
    if dtype.is_complex:
        return NotImplemented
    dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
    return function(*(x.to(HALVES.get(dtype, dtype)) for x in operands)).to(dtype)


def _equal(x: Tensor, y: Tensor) -> Any:
    """IREE takes `x == x` for true, and so a NaN for finite."""
    return (x <= y) & (x >= y) if x.is_floating_point() and y.is_floating_point() else NotImplemented


def _fmod(x: Tensor, y: Tensor | float) -> Any:
    if (dtype := torch.result_type(x, y)).is_floating_point:
        # IREE's fmod is not exact for a large quotient.
        size, step = x.to(dtype).abs(), abs(y)
        rest = wide_remainder(torch, size, step) if dtype == torch.float64 else size % step
        return torch.where(x < 0, -rest, rest)
    return x - torch.div(x, y, rounding_mode="trunc") * y


def _negated(x: Tensor) -> Any:
    """IREE negates an integer as a float, which has fewer digits."""
    return NotImplemented if x.is_floating_point() or x.is_complex() else x * -1


def _floor_divide(x: Tensor | float, y: Tensor | float, *, rounding_mode: str | None) -> Any:
    """IREE floors a rounded quotient: it loses the digits of integers, and takes `1 // 0.1` for 10."""
    if rounding_mode != "floor":
        return NotImplemented
    rest = torch.fmod(x if isinstance(x, Tensor) else torch.full((), x, dtype=torch.result_type(x, y)), y)
    if rest.is_floating_point():
        quotient = torch.where(rest.new_zeros(()) == y, x / y, (x - rest) / y).round()
    else:
        quotient = torch.div(x, y, rounding_mode="trunc")
    return torch.where((rest != 0) & ((x < 0) != (y < 0)), quotient - 1, quotient)


def _power_of_integers(x: Tensor, exponent: float) -> Any:
    if x.is_floating_point() or x.is_complex() or not isinstance(exponent, int) or exponent < 1:
        return NotImplemented
    return x if exponent == 1 else _power_of_integers(x * x, exponent // 2) * (x if exponent % 2 else 1)


def _power_of_number(x: float, y: Tensor) -> Any:
    return NotImplemented if x > 0 else torch.full((), x, dtype=torch.result_type(x, y)) ** y


def _power(x: Tensor, y: Tensor) -> Any:
    return power(torch, x, y) if x.is_floating_point() else NotImplemented


def _power_by_fraction(x: Tensor, exponent: float) -> Any:
    """IREE gives NaN for -inf, which PyTorch does only for a square root."""
    is_wrong = x.is_floating_point() and isinstance(exponent, float) and exponent % 1 and abs(exponent) != 0.5
    return torch.where(x == -torch.inf, torch.inf, x) ** exponent if is_wrong else NotImplemented


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    """IREE's gives NaN at the origin, and misses the signs of zeros."""
    angle = torch.where((y == 0) & (x == x), 0, torch.where(y.abs() == x.abs(), 1, (y / x).abs())).atan()
    angle = torch.where(has_minus(x), torch.pi - angle, angle)
    return torch.where(has_minus(y), -angle, angle)


def _keeping_nan(op: Rule, *arguments: Any, **named: Any) -> Tensor:
    result = op(*arguments, **named)
    for x in (x for x in arguments if isinstance(x, Tensor) and x.is_floating_point()):
        result = torch.where(x != x, torch.nan, result)
    return result


def _finding_nan(op: Rule, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    marks = (x != x).int()
    first_nan = aten.argmax.default(marks, dim, keepdim)
    return torch.where(marks.sum(dim, keepdim) > 0, first_nan, op(x, dim, keepdim))


def _with_place_of_nan(op: Rule, place: Rule, x: Tensor, *arguments: Any, **named: Any) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    return op(x, *arguments, **named)[0], place(x, *arguments, **named)


def _sort(x: Tensor, dim: int = -1, descending: bool = False) -> Any:
    return _with_nan_largest(lambda keys: aten.sort.default(keys, dim, descending), x, dim)


def _top_k(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    return _with_nan_largest(lambda keys: aten.topk.default(keys, k, dim, largest, sorted), x, dim)


def _with_nan_largest(order: Rule, x: Tensor, dim: int) -> Any:
    """With a NaN among them, IREE leaves the other numbers out of order too."""
    if not x.is_floating_point() or not x.ndim:
        return NotImplemented
    keys, indices = order(torch.where(x != x, torch.inf, x))
    # The NaNs are now among the infinities, so a second sort orders just those.
    marks, marked = order((x != x).int() * 2 + (x == torch.inf).int())
    # Either test would do, but IREE sorts keys that nothing reads on its small stack.
    indices = torch.where((keys == torch.inf) & (marks > 0), marked, indices)
    return x.gather(dim, indices), indices


def _split(x: Tensor, sizes: Sequence[int], dim: int = 0) -> Any:
    """IREE's needs static sizes."""
    if all(isinstance(size, int) for size in sizes):
        return NotImplemented
    return [aten.slice(x, dim, start, end) for start, end in pairwise(accumulate(sizes, initial=0))]


def _eye(rows: int, columns: int | None = None, *, dtype: torch.dtype | None = None, **_: Any) -> Tensor:
    """PyTorch's own definition counts in bytes, which IREE can't."""
    ones = torch.arange(rows)[:, None] == torch.arange(rows if columns is None else columns)
    return ones.to(dtype or torch.get_default_dtype())


def _stable_sort(x: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    return aten.sort.default(x, dim, descending)  # IREE's is stable.


def _pad(x: Tensor, widths: Sequence[int], value: float = 0) -> Any:
    """A negative width cuts."""
    if not any(statically_known_true(width < 0) for width in widths):
        return NotImplemented
    for number, width in enumerate(widths):
        if width < 0:
            x = x.narrow(dim := -1 - number // 2, 0 if number % 2 else -width, x.size(dim) + width)
    return aten.constant_pad_nd(x, [max(width, 0) for width in widths], value)


def _with_batch(op: Rule, x: Tensor, *arguments: Any, **named: Any) -> Any:
    if x.ndim != 3:
        return NotImplemented
    return pytree.tree_map(lambda result: result[0], op(x[None], *arguments, **named))


def _adaptive_max_pool(x: Tensor, sizes: Sequence[int]) -> Any:
    pairs = list(zip(x.shape[-2:], sizes, strict=True))
    if any(old % new != 0 for old, new in pairs):
        return NotImplemented
    return aten.max_pool2d_with_indices(x, window := [old // new for old, new in pairs], window)


def _index_put(x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Any:
    if any(index is not None and index.dtype in MASKS for index in indices):
        *whole, mask = indices
        if mask is None or any(index is not None for index in whole) or values.numel() != 1:
            return NotImplemented
        mask = mask.bool().reshape(*mask.shape, *[1] * (x.ndim - len(whole) - mask.ndim))
        return torch.where(mask, x + values.reshape(()) if accumulate else values.reshape(()), x)
    from_start = [
        None if index is None else _from_start(index, x.size(dim)) for dim, index in enumerate(indices)
    ]
    return aten.index_put(x, from_start, values, accumulate)


def _from_start(index: Tensor, size: int) -> Tensor:
    return torch.where(index < 0, index + size, index).long()


def _concat(tensors: Sequence[Tensor], dim: int = 0) -> Any:
    """IREE's takes unsigned bytes for signed ones as it widens them."""
    dtype = reduce(torch.promote_types, (x.dtype for x in tensors))
    is_mixed = any(x.dtype != dtype for x in tensors)
    return aten.cat([x.to(dtype) for x in tensors], dim) if is_mixed else NotImplemented


def _with_long_indices(x: Tensor, indices: Sequence[Tensor | None]) -> Any:
    longer = [i.long() if i is not None and i.dtype == torch.int32 else i for i in indices]
    return NotImplemented if all(map(operator.is_, longer, indices)) else aten.index(x, longer)


def _index(x: Tensor, indices: Sequence[Tensor | None]) -> Any:
    """Several indices become one, since IREE can't broadcast two of dynamic size against each other."""
    given = {dim: index for dim, index in enumerate(indices) if index is not None}
    dynamic = [index for index in given.values() if not all(isinstance(size, int) for size in index.shape)]
    if len(dynamic) < 2 or any(index.dtype in MASKS for index in given.values()):
        return NotImplemented
    offset: Any = 0
    for dim, index in given.items():
        offset = offset * x.size(dim) + _from_start(index, x.size(dim))
    dims = list(given)
    first = dims[0] if dims[-1] - dims[0] < len(dims) else 0  # Where PyTorch puts the indices' dims.
    merged = x.movedim(dims, list(range(first, first + len(dims)))).flatten(first, first + len(dims) - 1)
    return aten.index(merged, [*[None] * first, offset])


def _as_strided(x: Tensor, sizes: Sequence[int], strides: Sequence[int], offset: int | None = None) -> Any:
    """PyTorch uses it to add unit dims, or set their strides. IREE needs static sizes for it."""
    old, new = (
        [(size, stride) for size, stride in zip(*each, strict=True) if not statically_known_true(size == 1)]
        for each in ((x.shape, x.stride()), (sizes, strides))
    )
    start = x.storage_offset()
    is_same = statically_known_true(sym_eq([start, *old], [start if offset is None else offset, *new]))
    return x.reshape(sizes) if is_same else NotImplemented
