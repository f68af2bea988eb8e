"""Long programs that each pass rewrites from end to end, to measure how its time grows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    name: str
    shape: str

    @property
    def type(self) -> str:
        return f"tensor<{self.shape}xf32>"


class Chain:
    """A function in which each op reads the one before. Sizes and inits don't count as ops."""

    def __init__(self, shape: str) -> None:
        self.values = [Value("%argument", shape)]
        self._lines = [f"%c{number} = arith.constant {number} : index" for number in (0, 4, 12)]

    @property
    def last(self) -> Value:
        return self.values[-1]

    def text(self) -> str:
        signature = (
            f"@main(%argument: {self.values[0].type}, %weights: tensor<12x12xf32>) -> {self.last.type}"
        )
        return "\n".join(
            [f"func.func {signature} {{", *self._lines, f"return {self.last.name} : {self.last.type}", "}\n"]
        )

    def elementwise(self, residual: bool = False) -> None:
        inputs = self.values[-2:] if residual else [self.last]
        loops = [f"d{number}" for number in range(len(self.last.shape.split("x")))]
        maps = ", ".join([f"affine_map<({', '.join(loops)}) -> ({', '.join(loops)})>"] * (len(inputs) + 1))
        kinds = ", ".join(['"parallel"'] * len(loops))
        block = "".join(f"%x{number}: f32, " for number in range(len(inputs)))
        self._add(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({', '.join(each.name for each in inputs)} : {', '.join(each.type for each in inputs)}) "
            f"outs({self._empty()}) {{\n^bb0({block}%out: f32):\n"
            f"%y = arith.addf %x0, %x{len(inputs) - 1} : f32\nlinalg.yield %y : f32\n}} -> {self.last.type}"
        )

    def matmul(self) -> None:
        type_ = self.last.type
        zero = self._define("arith.constant 0.0 : f32")
        init = self._define(f"linalg.fill ins({zero} : f32) outs({self._empty()}) -> {type_}")
        inputs = f"{self.last.name}, %weights : {type_}, tensor<12x12xf32>"
        self._add(f"linalg.matmul ins({inputs}) outs({init} : {type_}) -> {type_}")

    def transpose(self) -> None:
        source = f"{self.last.name} : {self.last.type}"
        self._add(f"linalg.transpose ins({source}) outs({self._empty()}) permutation = [1, 0]")

    def drop_first_row(self) -> None:
        rows, columns = map(int, self.last.shape.split("x"))
        shape, window = f"{rows - 1}x{columns}", f"[1, 0] [{rows - 1}, {columns}] [1, 1]"
        self._add(
            f"tensor.extract_slice {self.last.name}{window} : {self.last.type} to tensor<{shape}xf32>", shape
        )

    def expand(self, groups: str, shape: str) -> None:
        """A dynamic size must come first, and be followed by 4."""
        sizes = shape.split("x")
        if sizes[0] == "?":
            sizes[0] = self._define(f"arith.divui {self._first_size()}, %c4 : index")
        head = f"tensor.expand_shape {self.last.name} {groups} output_shape [{', '.join(sizes)}]"
        self._add(f"{head} : {self.last.type} into tensor<{shape}xf32>", shape)

    def collapse(self, groups: str, shape: str) -> None:
        self._add(
            f"tensor.collapse_shape {self.last.name} {groups} : {self.last.type} into tensor<{shape}xf32>",
            shape,
        )

    def hide_size(self) -> None:
        self._add(f"flow.tensor.reshape {self.last.name} : {self.last.type} -> tensor<?xf32>{{%c12}}", "?")

    def view(self, shape: str, first_size: str) -> None:
        """tensor.reshape to `?` or `?x4`. The arith op `first_size` takes the old size and 4."""
        sizes = [
            self._define(f"arith.{first_size} {self._first_size()}, %c4 : index"),
            *["%c4"] * shape.count("x"),
        ]
        sizes_type = f"tensor<{len(sizes)}xindex>"
        target = self._define(f"tensor.from_elements {', '.join(sizes)} : {sizes_type}")
        types = f"({self.last.type}, {sizes_type}) -> tensor<{shape}xf32>"
        self._add(f"tensor.reshape {self.last.name}({target}) : {types}", shape)

    def _define(self, text: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {text}")
        return name

    def _add(self, text: str, shape: str | None = None) -> None:
        self.values.append(Value(self._define(text), shape or self.last.shape))

    def _first_size(self) -> str:
        return self._define(f"tensor.dim {self.last.name}, %c0 : {self.last.type}")

    def _empty(self) -> str:
        size = self._first_size() if "?" in self.last.shape else ""
        return f"{self._define(f'tensor.empty({size}) : {self.last.type}')} : {self.last.type}"


Step = Callable[[Chain], None]


@dataclass(frozen=True)
class Workload:
    """`repeated` runs until the program is long enough, between `first` and `last`."""

    pass_: str
    name: str
    shape: str
    repeated: Sequence[Step]
    first: Sequence[Step] = ()
    last: Sequence[Step] = ()

    def program(self, ops: int) -> str:
        chain = Chain(self.shape)
        for step in [*self.first, *[*self.repeated] * (ops // len(self.repeated)), *self.last]:
            step(chain)
        return chain.text()


def _expand(groups: str, shape: str) -> Step:
    return lambda chain: chain.expand(groups, shape)


def _collapse(groups: str, shape: str) -> Step:
    return lambda chain: chain.collapse(groups, shape)


_MAP = Chain.elementwise
_RESIDUAL: Step = lambda chain: chain.elementwise(residual=True)  # noqa: E731
_SPLIT = _expand("[[0, 1]]", "3x4")
_CUT_OFF_EPILOGUE = [
    Chain.matmul,
    _expand("[[0], [1, 2]]", "12x3x4"),
    _MAP,
    _collapse("[[0], [1, 2]]", "12x12"),
]
_VIEWS: list[Step] = [
    lambda chain: chain.view("?x4", "divui"),
    _MAP,
    lambda chain: chain.view("?", "muli"),
    _MAP,
]

WORKLOADS = (
    Workload("bubble-up-expand", "chain", "12", [_MAP], last=[_SPLIT]),
    Workload("bubble-up-expand{multi-use=true}", "residual", "12", [_RESIDUAL], last=[_SPLIT]),
    Workload("bubble-up-expand", "dynamic", "?", [_MAP], last=[_expand("[[0, 1]]", "?x4")]),
    Workload("bubble-up-slices", "residual", "12x12", [_RESIDUAL], last=[Chain.drop_first_row]),
    Workload("sink-reshapes", "epilogues", "12x12", _CUT_OFF_EPILOGUE),
    Workload("collapse-dims", "chain", "12", [_MAP], first=[_SPLIT], last=[_collapse("[[0, 1]]", "12")]),
    Workload("fold-unit-dims", "chain", "1x12", [_MAP]),
    Workload("fold-transposes", "transposes", "12x12", [Chain.transpose, _MAP]),
    Workload("canonicalize-reshapes", "hidden size", "12", [_MAP], first=[Chain.hide_size]),
    Workload("canonicalize-reshapes", "views", "?", _VIEWS),
    Workload("infer-contraction-dims", "matmuls", "12x12", [Chain.matmul]),
    Workload("optimize", "transposes", "12x12", [Chain.transpose, _MAP]),
    Workload("optimize", "residual", "12", [_RESIDUAL], last=[_SPLIT, _MAP]),
    Workload("optimize", "views", "?", _VIEWS),
)
