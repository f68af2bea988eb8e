"""Without IREE, the command needs a stock build of MLIR that is new enough."""

import subprocess
import sys
from pathlib import Path

from shell import SPLIT_HEADS, write

WITHOUT_IREE = "import sys; sys.modules['iree'] = None; from iree_reshape.cli.main import main; main()"


def error_without_iree() -> str:
    done = subprocess.run([sys.executable, "-c", WITHOUT_IREE, SPLIT_HEADS], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def test_no_bindings() -> None:
    assert "no MLIR bindings are installed; run 'pip install iree-base-compiler'" in error_without_iree()


def test_empty_placeholder_package() -> None:
    Path("mlir").mkdir()
    assert "no MLIR bindings are installed" in error_without_iree()


def test_old_bindings() -> None:
    Path("mlir").mkdir()
    write("mlir/ir.py", "class Operation: ...")
    assert "are too old; run 'pip install iree-base-compiler', or use a stock build" in error_without_iree()
