"""A judge that shared code with the rewrites could share their faults."""

import subprocess
import sys


def test_the_evaluator_and_the_prover_import_no_rewriting_code():
    script = "import sys, iree_reshape.check.proof.verdicts; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name.split(".")[1] for name in modules if name.startswith("iree_reshape.")}
    assert ours == {"check", "mlir", "support", "version"}
    assert "z3" not in modules
