"""What arith's integer ops and comparisons mean to the rewrites. The checks have tables of their own."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple


class IntegerOp(NamedTuple):
    compute: Callable[..., Any]
    """Before the result wraps. An op whose name ends in `ui` takes its operands as unsigned."""
    formula: str | None = None
    """For sizes, which are never negative. See `support/formulas.py`."""


SELECT, COMPARE = "arith.select", "arith.cmpi"
_ROWS = {
    "addi": IntegerOp(operator.add, "{} + {}"),
    "subi": IntegerOp(operator.sub, "{} - {}"),
    "muli": IntegerOp(operator.mul, "{} * {}"),
    "divsi": IntegerOp(lambda a, b: a // b if a * b > 0 else -(-a // b), "{} // {}"),
    "remsi": IntegerOp(lambda a, b: a % abs(b) if a > 0 else -(-a % abs(b)), "{} % {}"),
    "divui floordivsi": IntegerOp(operator.floordiv, "{} // {}"),
    "remui": IntegerOp(operator.mod, "{} % {}"),
    "ceildivsi ceildivui": IntegerOp(lambda a, b: -(-a // b), "{} @ {}"),
    "minsi minui": IntegerOp(min, "min({}, {})"),
    "maxsi maxui": IntegerOp(max, "max({}, {})"),
    "andi": IntegerOp(operator.and_),
    "ori": IntegerOp(operator.or_),
    "xori": IntegerOp(operator.xor),
    "shli": IntegerOp(lambda a, b: a << b % 64),
    "shrsi shrui": IntegerOp(lambda a, b: a >> b % 64),
    "extsi extui trunci index_cast index_castui": IntegerOp(lambda a: a, "{}"),
    "select": IntegerOp(lambda truth, a, b: a if truth else b, "{1} if {0} else {2}"),
}
INTEGER_OPS = {f"arith.{name}": row for names, row in _ROWS.items() for name in names.split()}
DIVISIONS = frozenset(name for name in INTEGER_OPS if "div" in name or "rem" in name)

COMPARISONS = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_INTEGER_PREDICATES = (*COMPARISONS, *(f"unsigned {order}" for order in ("<", "<=", ">", ">=")))
INTEGER_PREDICATES = {name: number for number, name in enumerate(_INTEGER_PREDICATES)}
FLOAT_PREDICATES = {"==": 1, ">": 2, ">=": 3, "<": 4, "<=": 5, "!=": 13, "unordered": 14}
"""As in Python, only the last two hold for a NaN."""


def comparison_of(predicate: int) -> tuple[str, bool]:
    """The operator of an `arith.cmpi`, and whether it takes its operands as unsigned."""
    unsigned, _, comparison = _INTEGER_PREDICATES[predicate].rpartition(" ")
    return comparison, bool(unsigned)
