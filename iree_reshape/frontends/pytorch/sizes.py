"""Names a graph's dynamic sizes, and finds what the trace assumed of them."""

import keyword
import os
from collections.abc import Iterator, Mapping
from typing import Any

import sympy
import torch
from torch.utils._sympy.functions import FloorDiv
from torch.utils._sympy.printers import PythonPrinter

from iree_reshape.support.errors import InputError
from iree_reshape.support.formulas import is_formula

_INSIDE_PYTORCH = os.path.dirname(torch.__file__) + os.sep
_WITH_EQUAL = {sympy.Lt: sympy.Le, sympy.Gt: sympy.Ge, sympy.Ne: lambda *_: sympy.true}


class SizeNames:
    def __init__(self, inputs: Mapping[str, torch.Tensor], given: Mapping[tuple[str, int], str]) -> None:
        """`given` has the user's names, by input and dim."""
        self._named: dict[Any, Any] = {}
        """From each size of an input to the symbol of its name."""
        self._environment: Any = None
        places = [(name, dim, x) for name, tensor in inputs.items() for dim, x in enumerate(tensor.shape)]
        for name, dim, size in sorted(places, key=lambda place: place[:2] not in given):
            if isinstance(size, torch.SymInt) and not size.node.expr.is_number:
                choices = given.get((name, dim), ""), f"{name}_dim{dim}", f"size{len(self._named)}"
                chosen = next(
                    x for x in choices if x.isascii() and x.isidentifier() and not keyword.iskeyword(x)
                )
                self._named.setdefault(size.node.expr, sympy.Symbol(chosen, integer=True))
                self._environment = size.node.shape_env
        self._roots = {size: name for size, name in self._named.items() if size.is_Symbol}
        for size, name in self._named.items():
            if len(unknown := size.free_symbols - self._roots.keys()) == 1 == len(size.free_symbols):
                offset = size.subs(root := unknown.pop(), 0)  # PyTorch allows only `scale * root + offset`.
                self._roots[root] = FloorDiv(name - offset, size.subs(root, 1) - offset)

    def shape(self, tensor: torch.Tensor) -> tuple[int | str | None, ...]:
        return tuple(self._describe(x.node.expr) if isinstance(x, torch.SymInt) else x for x in tensor.shape)

    def conditions(self, ranges: Mapping[Any, Any], smallest: Mapping[Any, int]) -> tuple[str, ...]:
        """PyTorch traces for sizes of 2 and more. `smallest` has the symbols for which less will not do."""
        found = [sympy.Eq(name, size) for size, name in self._named.items() if not size.is_Symbol]
        for root in self._roots:
            bounds, symbol = ranges[root], sympy.Dummy(integer=True)
            least = bounds.lower if bounds.lower > 2 else smallest.get(root, 0)
            limits = [symbol >= least] * bool(least) + [symbol <= bounds.upper] * bounds.upper.is_Integer
            found += [limit.xreplace({symbol: self._roots[root]}) for limit in limits]
        renamed = (x.xreplace(self._roots) for x in (*found, *self._guards()))
        texts = tuple(dict.fromkeys(PythonPrinter().doprint(x) for x in renamed if x.free_symbols))
        for text in (text for text in texts if not is_formula(text)):
            raise InputError(
                f"the export holds only if {text}, which can't be checked; make that size static"
            )
        return texts

    def _guards(self) -> Iterator[Any]:
        """The branches that the trace took."""
        for guard in self._environment.guards if self._environment else ():
            condition = self._environment.replace(guard.expr)
            if getattr(guard.sloc.framework_loc, "filename", "").startswith(_INSIDE_PYTORCH):
                # It asks whether a slice is whole, or is contiguous, only to take a shortcut if it is.
                condition = _WITH_EQUAL.get(condition.func, condition.func)(*condition.args)
            if condition.free_symbols <= self._roots.keys():
                yield condition

    def _describe(self, size: Any) -> int | str | None:
        if size.is_number:
            return int(size)
        is_known = size.free_symbols <= self._roots.keys()
        return (
            PythonPrinter().doprint(self._named.get(size, size.xreplace(self._roots))) if is_known else None
        )
