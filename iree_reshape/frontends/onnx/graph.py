"""The graph that goes to IREE: ONNX ops, but only in the forms that IREE builds rightly.

`op.Gemm(a, b, alpha=2)` runs the lowering of any op; `emit("Gemm", a, b)` adds that very node.
"""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from iree_reshape.frontends.onnx.folding import fold, moved_elements
from iree_reshape.frontends.onnx.inference import Unsupported, infer
from iree_reshape.frontends.onnx.sizes import Dim, Dynamic

__all__ = ["Unsupported"]

Lowering = TypeVar("Lowering", bound=Callable[..., Any])
LOWERINGS: dict[str, Callable[..., Any]] = {}
"""By op type, with the domain in front if it has one. Inputs are parameters; attributes are keyword-only."""


def _operator(op_type: str, reflected: bool = False) -> Callable[..., "Value"]:
    return lambda *operands: getattr(op, op_type)(*(operands[::-1] if reflected else operands))


@dataclass(eq=False)
class Value:
    dtype: np.dtype
    shape: tuple[Dim, ...]
    value: np.ndarray | None = None
    """Of a constant, which no node gives."""
    sizes: np.ndarray | None = None
    """What is known of the elements of a shape: each is a `Dim` or None."""
    elements: np.ndarray | None = None
    """Of a shape that was only put together and rearranged: the scalar `Value` that each is."""

    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __lt__, __le__ = _operator("Less"), _operator("LessOrEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterOrEqual")
    __and__, __or__, __invert__ = _operator("And"), _operator("Or"), _operator("Not")
    __matmul__, __mod__, __neg__ = _operator("MatMul"), _operator("Mod"), _operator("Neg")

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return all(isinstance(dim, int) for dim in self.shape)

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype.name

    def axis(self, axis: int) -> int:
        """Counted from the front."""
        if not -self.rank <= axis < self.rank:
            raise Unsupported(f"a tensor of rank {self.rank} has no axis {axis}")
        return axis % self.rank

    def static_size(self, axis: int) -> int:
        size = self.shape[self.axis(axis)]
        if not isinstance(size, int):
            raise Unsupported(f"dim {axis} of an input must have a static size")
        return size

    def size(self, axis: int) -> "Value":
        if isinstance(size := self.shape[self.axis(axis)], int):
            return constant(size)
        result = Value(np.dtype(np.int64), (), sizes=np.array(size, object))
        return add_node("torch.prim.NumToTensor.Scalar", [Scalar.size_of(self, axis)], [result])[0]

    def dims(self, start: int = 0, end: int | None = None) -> list["Value"]:
        return [self.size(axis) for axis in range(self.rank)[start:end]]

    def to(self, dtype: Any) -> "Value":
        return op.Cast(self, to=np.dtype(dtype))

    def reshape(self, *sizes: "Value | int") -> "Value":
        return op.Reshape(self, sizes, allowzero=1, may_infer=False)

    def along(self, axis: int, rank: int) -> "Value":
        """A vector or a scalar, made to broadcast along that axis of a tensor of that rank."""
        return op.Unsqueeze(self, range(1, rank - axis % rank)) if self.rank else self

    def slice(self, axis: int, start: "Value | int", end: "Value | int", step: int = 1) -> "Value":
        return op.Slice(self, [start], [end], [axis], [step])

    def at(self, index: "Value | int", axis: int = 0) -> "Value":
        return op.Gather(self, as_tensor(index), axis=axis)

    def known(self, what: str) -> Any:
        """Its value as Python's numbers and lists."""
        if self.value is None:
            raise Unsupported(f"{what} must be constant")
        return self.value.tolist()


class Scalar(Value):
    """A `!torch.int` or a `!torch.bool`, as loops and assertions take them."""

    @staticmethod
    def of(value: int | bool) -> "Scalar":
        return Scalar(np.asarray(value).dtype, (), np.asarray(value))

    @staticmethod
    def size_of(x: Value, axis: int) -> Value:
        return Scalar.from_op("size.int", int, x, Scalar.of(x.axis(axis)))

    @staticmethod
    def from_op(name: str, dtype: type, *operands: Value) -> Value:
        return add_node(f"torch.aten.{name}", operands, [Scalar(np.dtype(dtype), ())])[0]


@dataclass
class OnnxBlock:
    arguments: list[Value] = field(default_factory=list)
    nodes: list["OnnxNode"] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)


@dataclass
class OnnxNode:
    op_type: str
    """ONNX's, or the full name of an op of the torch dialect."""
    inputs: Sequence[Value | None]
    outputs: list[Value]
    attributes: dict[str, Any]
    label: str
    blocks: Sequence[OnnxBlock] = ()


@dataclass(frozen=True)
class Site:
    """Where new nodes go, and the model's node that they stand for."""

    block: OnnxBlock
    label: str = ""
    outputs: int = 0
    stated_shape: tuple[Dim, ...] | None = None
    """Of that node's first output, according to the file."""
    input_sizes: frozenset[Dim] = frozenset()
    """Those that the model's caller chooses."""


site: ContextVar[Site] = ContextVar("site")


@contextmanager
def at_site(**changes: Any) -> Iterator[None]:
    token = site.set(replace(site.get(Site(OnnxBlock())), **changes))
    try:
        yield
    finally:
        site.reset(token)


def constant(value: Any, dtype: Any = None) -> Value:
    with np.errstate(all="ignore"):
        array = np.asarray(value) if dtype is None else np.asarray(value).astype(dtype)
    return Value(array.dtype, array.shape, array)


def as_tensor(value: Any) -> Value:
    """A list is a vector, whose elements may be scalar tensors."""
    if isinstance(value, Value):
        return value
    if not isinstance(value, list | tuple | range):
        return constant(value)
    if not any(isinstance(element, Value) for element in value):
        return constant(value, np.float32 if value and isinstance(value[0], float) else np.int64)
    return op.Concat(*(op.Unsqueeze(as_tensor(element), [0]) for element in value), axis=0)


def add_node(
    op_type: str,
    inputs: Sequence[Value | None],
    outputs: list[Value],
    blocks: Sequence[OnnxBlock] = (),
    **attributes: Any,
) -> list[Value]:
    here = site.get()
    here.block.nodes.append(OnnxNode(op_type, inputs, outputs, attributes, here.label, blocks))
    return outputs


def emit(
    op_type: str, *inputs: Any, result_shape: Sequence[Dim | None] | None = None, **attributes: Any
) -> Any:
    """Adds a node unless its result is known. `result_shape` is for when ONNX would infer less."""
    operands = [None if value is None else as_tensor(value) for value in inputs]
    while operands and operands[-1] is None:
        operands.pop()
    attributes = {name: value for name, value in attributes.items() if value is not None}
    results = []
    for dtype, inferred in infer(op_type, operands, attributes):
        if (shape := inferred if result_shape is None else result_shape) is None:
            raise Unsupported("the rank of its result is not known before the model runs")
        results.append(Value(dtype, tuple(Dynamic.unknown() if dim is None else dim for dim in shape)))
    for result in results:
        fold(op_type, operands, attributes, result)
    if (elements := moved_elements(op_type, operands, attributes, results[0], constant)) is not None:
        if not elements.shape:
            return elements.item()
        results[0].elements = elements
    if any(result.value is None for result in results):
        add_node(op_type, operands, results, **attributes)
    return results[0] if len(results) == 1 else tuple(results)


def typed_as(x: Value, like: Value) -> Value:
    return add_node("torch.tensor_static_info_cast", [x], [Value(like.dtype, like.shape)])[0]


def stated_shape(reason: str) -> tuple[int, ...]:
    """The last resort for an op whose result's rank depends on the value of an input."""
    shape = site.get().stated_shape
    if shape is None or not all(isinstance(dim, int) for dim in shape):
        raise Unsupported(f"{reason}, unless the file states a static shape for the result")
    return tuple(dim for dim in shape if isinstance(dim, int))


def product(sizes: Sequence[Any]) -> Value:
    return math.prod(sizes[1:], start=as_tensor(sizes[0])) if sizes else constant(1)


def arange(count: "Value | int", dtype: Any = np.int64) -> Value:
    return op.Range(0, as_tensor(count), 1).to(dtype)


def lowers(op_types: str) -> Callable[[Lowering], Lowering]:
    """Registers a lowering. One that serves several ops gets the op's type first."""

    def register(lowering: Lowering) -> Lowering:
        names = op_types.split()
        for name in names:
            LOWERINGS[name] = partial(lowering, name) if len(names) > 1 else lowering
        return lowering

    return register


def lower(op_type: str, inputs: Sequence[Any], attributes: dict[str, Any]) -> Any:
    """An attribute that the lowering does not know is refused, never ignored."""
    lowering, parameters = LOWERINGS[op_type], _parameters(op_type)
    attributes = dict(attributes)
    for name, value in attributes.items():
        if name not in parameters:
            if not any(x.kind is x.VAR_KEYWORD for x in parameters.values()):
                raise Unsupported(f"its attribute {name!r} is not supported")
        # An attribute that later opsets have made an input.
        elif parameters[name].kind is not inspect.Parameter.KEYWORD_ONLY:
            attributes[name] = as_tensor(value)
    return lowering(*inputs, **attributes)


@cache
def _parameters(op_type: str) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(LOWERINGS[op_type]).parameters)


class _Ops:
    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        def call(*inputs: Any, **attributes: Any) -> Any:
            # A plain number takes the type of the tensors beside it.
            tensors = [x for x in inputs[op_type == "Where" :] if isinstance(x, Value)]
            number = partial(constant, dtype=tensors[0].dtype if tensors else None)
            operands = [
                x if x is None else (number if type(x) in (int, float) else as_tensor)(x) for x in inputs
            ]
            return lower(op_type, operands, attributes)

        return call


op = _Ops()
