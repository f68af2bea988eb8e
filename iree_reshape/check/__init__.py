"""Runs a program before and after a rewrite, in NumPy, and says whether the results agree.

`proof` does the same on terms, for all values and sizes.
"""

from iree_reshape.check.checker import Checker, evaluate
from iree_reshape.check.failures import Undecidable, Violation
from iree_reshape.check.judging.judge import Verdict

__all__ = ["Checker", "Undecidable", "Verdict", "Violation", "evaluate"]
