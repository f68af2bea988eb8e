"""Planning and its unit tests run without MLIR."""

import subprocess
import sys
from pathlib import Path

import iree_reshape


def test_planning_loads_no_iree_module():
    package = Path(iree_reshape.__file__).parent
    files = [
        file for layer in ("core", "targets", "planning") for file in (package / layer).rglob("[!_]*.py")
    ]
    modules = [".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files]
    script = f"import sys, plain_graphs, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, text=True
    ).split()
    assert "iree_reshape.planning.splits" in loaded
    assert [name for name in loaded if name.split(".")[0] == "iree"] == []
