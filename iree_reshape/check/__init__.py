"""Runs a program before and after a rewrite, in NumPy, and says whether the results agree."""

from iree_reshape.check.checker import Checker, Verdict, evaluate
from iree_reshape.check.failures import Undecidable, Violation

__all__ = ["Checker", "Undecidable", "Verdict", "Violation", "evaluate"]
