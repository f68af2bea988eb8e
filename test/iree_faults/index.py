"""IREE's faults that we work around: what goes wrong, on which releases, and where it is mended.

Some workarounds mend a program. Others only keep our rewrites from making one that shows the fault.

To add one, write a reproducer and run `__main__.py` with each release. The MLIR programs are in `data/`.
`test_iree_faults.py` fails when a workaround has moved, or when IREE no longer needs it.
"""

from iree_faults import in_mlir, in_onnx, in_pytorch

MEASURED = ("3.10", "3.11", "3.12", "3.13", "3.14")
"""On x86-64 with AVX2."""

FAULTS = [*in_mlir.FAULTS, *in_onnx.FAULTS, *in_pytorch.FAULTS]
