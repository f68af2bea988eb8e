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


SIZED_OP = """
from iree_reshape import Loop, Nest, OpFamily, register_op

@register_op("my.sized")
class Sized(OpFamily):
    # Elementwise, with an operand for the size of each dim.
    def describe(self, op, sizes):
        tensor, *claimed = op.operands
        sizes.equate(sizes.shape(tensor), tuple(map(sizes.of, claimed)))
        dims = tuple(range(len(claimed)))
        return Nest([Loop()] * len(dims), {0: dims}, [dims])

    def rebuild(self, node, build):
        operands = [node.op.operands[0], *map(build.size, node.loop_sizes())]
        return build.create("my.sized", [node.op.result.type], operands, {})
"""


def test_description_that_reads_sizes_and_builds_a_new_op() -> None:
    text = b"""func.func @f(%x: tensor<?xf32>, %n: index, %m: index) -> tensor<?x4xf32> {
      %y = "my.sized"(%x, %n) : (tensor<?xf32>, index) -> tensor<?xf32>
      %z = tensor.expand_shape %y [[0, 1]] output_shape [%m, 4] : tensor<?xf32> into tensor<?x4xf32>
      return %z : tensor<?x4xf32>
    }"""
    plugin = write("sized.py", SIZED_OP)
    out = output_of(BUBBLE, f"--load-plugin={plugin}", "--allow-unregistered-dialect", stdin=text)
    assert b'"my.sized"(%expanded, %arg2, %c4) : (tensor<?x4xf32>, index, index) -> tensor<?x4xf32>' in out


def test_broken_plugin_names_its_line() -> None:
    plugin = write("broken.py", "x = 1\nx.nothing\n")
    assert "broken.py': line 2: AttributeError" in error_of(SPLIT_HEADS, f"--load-plugin={plugin}")


def test_main_job_imports_no_heavy_module() -> None:
    run = opt(SPLIT_HEADS, BUBBLE, env={**os.environ, "PYTHONVERBOSE": "1"})
    imported = re.findall(r"^import '([\w.]+)'", run.err, re.MULTILINE)
    assert "iree_reshape.passes.bubble_up_expand" in imported
    heavy = ("numpy", "graphviz", "iree.compiler.dialects", "iree_reshape.check")
    assert [name for name in imported if name.startswith(heavy)] == []


EXITS = {
    "load": "sys.exit(0)",
    "policy": "register_policy(lambda move: sys.exit(0))",
    "pass": "Mine.run = lambda self, module: sys.exit(0)",
    "explain": "Mine.explain = lambda self, module: sys.exit(0)",
    "constructor": "Mine.__init__ = lambda self: sys.exit(0)",
}
MINE = """
import sys
from iree_reshape import Pass, register_pass, register_policy

@register_pass
class Mine(Pass):
    name = "mine"

    def run(self, module):
        return 0

"""


@pytest.mark.parametrize("place", EXITS)
def test_plugin_that_exits_is_an_error(place: str) -> None:
    plugin = write("exits.py", MINE + EXITS[place])
    flags = [f"--load-plugin={plugin}", "--pass=mine", BUBBLE, "--explain"]
    assert "SystemExit: 0" in error_of(SPLIT_HEADS, *flags)


def test_plugin_edited_within_a_second_is_read_again_and_leaves_no_cache() -> None:
    caching = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    for word in ("old", "new"):
        plugin = write("edited.py", f"raise KeyError('{word}')")
        os.utime(plugin, (1e9, 1e9))
        assert f"KeyError: '{word}'" in error_of(SPLIT_HEADS, f"--load-plugin={plugin}", env=caching)
