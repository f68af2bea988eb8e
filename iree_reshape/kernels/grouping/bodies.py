"""Reads the scalar code of ops as terms. Whatever it reads can be the epilogue of any kernel."""

from collections.abc import Sequence
from functools import reduce

from iree_reshape.core.graph import Node, Tensor
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.index import Index, Role, Variable
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, constant
from iree_reshape.kernels.weights import WeightPacker
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, defining_op, ops_in
from iree_reshape.ops import catalog
from iree_reshape.ops.families.pad import padding_value

_ARITH = (
    "addf subf mulf divf negf maximumf minimumf maxnumf minnumf cmpf cmpi select extf truncf sitofp uitofp "
    "fptosi fptoui extsi extui trunci addi subi muli andi ori xori shli shrsi shrui maxsi minsi maxui minui"
)
_MATH = (
    "absf absi atan ceil copysign cos erf exp exp2 expm1 floor log log1p log2 powf round roundeven rsqrt sin "
    "sqrt tanh"
)
_DIVISIONS = ("divsi", "divui", "remsi", "remui")
OPS = {name: f"arith.{name}" for name in (*_ARITH.split(), *_DIVISIONS)} | {
    name: f"math.{name}" for name in _MATH.split()
}
"""By their names as terms. Each works on vectors as it does on scalars."""
_TERM_NAMES = {full: name for name, full in OPS.items()}
_SMALL_POWERS = (1, 2, 3, 4)
_WIDENING_STEPS = ("extui", "extsi", "trunci", "addi", "subi")


class _Unreadable(Exception):
    """Its argument is the reason."""


def input_(number: int, type_: str) -> KernelTerm:
    """Stands for an argument of a body."""
    return KernelTerm("input", type_, data=number)


def loop_of_body(number: int) -> Variable:
    return Variable(Role.VALUE, number)


class Bodies:
    def __init__(self, weights: WeightPacker) -> None:
        self._weights = weights
        self._read: dict[Node, KernelTerm | Refusal] = {}

    def of(self, node: Node) -> KernelTerm | Refusal:
        """What the op's region yields first. For an op with no region, its first input."""
        if node not in self._read:
            try:
                if any(x.name not in BITS for x in (*(x.source.element for x in node.inputs),)):
                    raise _Unreadable("kernels don't take its type of element")
                self._read[node] = self._region(node)
            except _Unreadable as error:
                self._read[node] = Refusal(str(error))
        return self._read[node]

    def scalar(self, value: ir.Value) -> KernelTerm:
        """One that comes from outside a region."""
        op, type_ = defining_op(value), _type(value)
        if op is not None and op.name == catalog.CONSTANT:
            return constant(op.attributes["value"].value, type_)
        if op is not None and _is_widened_byte(value):  # A zero point, which is then known to be small.
            return self._op(op, list(map(self.scalar, op.operands)))
        return KernelTerm("argument", type_, data=value)

    def padding(self, pad: Node) -> KernelTerm | None:
        value = padding_value(pad.op)
        return self._if_constant(value) if value is not None else None

    def uniform(self, tensor: Tensor, may_scan: bool = False) -> KernelTerm | None:
        """The value of every element, if all are known to be alike. Only `may_scan` reads a large one."""
        op, type_ = tensor.op, tensor.element.name
        if tensor.wall is None or type_ not in BITS:
            return None
        if op.name == catalog.EMPTY:
            return constant(0, type_)
        if op.name == catalog.FILL and str(op.operands[0].type) == type_:
            return self.scalar(op.operands[0])
        number = self._weights.splat_value(tensor.value, may_scan)
        return None if number is None else constant(number, type_)

    def _if_constant(self, value: ir.Value) -> KernelTerm | None:
        term = self.scalar(value) if str(value.type) in BITS else None
        return term if term and term.op == "constant" else None

    def _region(self, node: Node) -> KernelTerm:
        if node.traits.kind in (Kind.SOFTMAX, Kind.CONCAT, Kind.INSERT):
            return input_(0, node.results[0].element.name)
        body = body_of(node.op)
        values: dict[ir.Value, KernelTerm] = {
            x: input_(number, _type(x)) for number, x in enumerate(body.arguments)
        }
        if node.traits.kind is Kind.LINALG:
            scalars = (x for x in zip(values, node.op.operands, strict=False) if x[0].type == x[1].type)
            values |= {argument: self.scalar(operand) for argument, operand in scalars}
        for op in ops_in(body):
            # IREE drops the assertions inside its own kernels too.
            if op.name != catalog.ASSERT:
                operands = [values.get(x) or self.scalar(x) for x in op.operands]
                if op.name.endswith(".yield"):
                    return operands[0]
                if len(op.results) != 1:
                    break
                values[op.result] = self._op(op, operands)
        raise _Unreadable("its body has an op that kernels don't know")

    def _op(self, op: ir.Operation, operands: Sequence[KernelTerm]) -> KernelTerm:
        name, type_ = op.name, _type(op.result)
        if name == catalog.CONSTANT:
            return self.scalar(op.result)
        if name in catalog.LOOP_INDICES:
            return KernelTerm("index", type_, indices=[Index.of(loop_of_body(op.attributes["dim"].value))])
        if name == "arith.index_cast":
            return terms.convert(operands[0], type_)
        last = operands[-1].data if operands and operands[-1].op == "constant" else None
        if name in ("math.fpowi", "math.powf") and last in _SMALL_POWERS:
            return reduce(lambda x, y: terms.apply("mulf", x, y), [operands[0]] * int(last or 0))
        if name not in _TERM_NAMES or "roundingmode" in op.attributes:
            raise _Unreadable(f"its body has a {name}, which kernels don't know")
        # The lanes beyond the end of a row hold zeros.
        if _TERM_NAMES[name] in _DIVISIONS and not (last and last > 0):
            raise _Unreadable("it divides integers by what may be 0")
        predicate = op.attributes["predicate"].value if "predicate" in op.attributes else None
        return KernelTerm(_TERM_NAMES[name], type_, operands, data=predicate)


def _is_widened_byte(value: ir.Value, depth: int = 4) -> bool:
    op = defining_op(value)
    if not depth or op is None or _TERM_NAMES.get(op.name) not in _WIDENING_STEPS:
        return False
    return str(op.operands[0].type) == "i8" or _is_widened_byte(op.operands[0], depth - 1)


def _type(value: ir.Value) -> str:
    name = str(value.type).replace("index", "i64")
    if name not in BITS:
        raise _Unreadable("kernels don't take its type of element")
    return name


def instantiate(body: KernelTerm, arguments: dict[int, KernelTerm], loops: Sequence[Index]) -> KernelTerm:
    """The body with these arguments, by their numbers, at these indices of the op's loops."""
    indices = {loop_of_body(number): index for number, index in enumerate(loops)}

    def visit(term: KernelTerm) -> KernelTerm:
        if term not in done:
            done[term] = (
                arguments[term.data]
                if term.op == "input"
                else term.with_(
                    operands=list(map(visit, term.operands)),
                    indices=[index.substitute(indices) for index in term.indices],
                )
            )
        return done[term]

    done: dict[KernelTerm, KernelTerm] = {}
    return visit(body)


def split_reduction(body: KernelTerm, accumulator: int) -> tuple[str, KernelTerm] | None:
    """How a body combines an element with its argument `accumulator`, and that element."""
    if body.op not in terms.COMBINERS:
        return None
    total = input_(accumulator, body.type)
    others = [x for x in body.operands if x is not total]
    return (body.op, others[0]) if len(others) == 1 and total not in terms.walk(others[0]) else None
