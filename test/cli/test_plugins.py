"""--load-plugin, entry points, and what the command lists and imports."""

import os
import re
from pathlib import Path

import pytest
from shell import BUBBLE, PLUGIN, SPLIT_HEADS, error_of, opt, output_of, write

VETO = """
from iree_reshape import Refusal, register_policy

def install():
    register_policy(lambda move: Refusal("the plugin says no"))
"""


def test_list_passes_has_built_in_and_loaded_passes() -> None:
    listing = output_of("--list-passes", PLUGIN, PLUGIN).decode()
    assert re.search(r"^bubble-up-expand\n(    .*\n)+ +multi-use=false ", listing, re.MULTILINE)
    assert re.search(
        r"^raise\n +Fail on an op.\n +op-name=linalg.generic +the op to blame", listing, re.MULTILINE
    )


@pytest.mark.parametrize(("target", "call"), [("veto", "install()"), ("veto:install", "")])
def test_entry_point(target: str, call: str) -> None:
    write("veto.py", VETO + call)
    Path("veto-1.0.dist-info").mkdir()
    write("veto-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: veto\nVersion: 1.0\n")
    write("veto-1.0.dist-info/entry_points.txt", f"[iree_reshape.plugins]\nveto = {target}\n")
    run = opt(SPLIT_HEADS, BUBBLE, "--explain", env={**os.environ, "PYTHONPATH": os.getcwd()})
    assert "the plugin says no" in run.err
    assert b"tensor.expand_shape %arg0" not in run.out


def test_broken_plugin_names_its_line() -> None:
    plugin = write("broken.py", "x = 1\nx.nothing\n")
    assert "broken.py': line 2: AttributeError" in error_of(SPLIT_HEADS, f"--load-plugin={plugin}")


def test_main_job_imports_no_heavy_module() -> None:
    run = opt(SPLIT_HEADS, BUBBLE, env={**os.environ, "PYTHONVERBOSE": "1"})
    imported = re.findall(r"^import '([\w.]+)'", run.err, re.MULTILINE)
    assert "iree_reshape.passes.bubble_up_expand" in imported
    heavy = ("numpy", "graphviz", "iree.compiler.dialects", "iree_reshape.check")
    assert [name for name in imported if name.startswith(heavy)] == []
