"""A judge that shared code with the rewrites could share their faults."""

import subprocess
import sys


def test_the_evaluator_imports_no_rewriting_code():
    script = "import sys, iree_reshape.check; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name.split(".")[1] for name in modules if name.startswith("iree_reshape.")}
    assert ours == {"check", "mlir", "support", "version"}
