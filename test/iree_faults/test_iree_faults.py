"""Holds the index to the code, and to the installed IREE."""

import ast
import platform
import re
from pathlib import Path

import pytest
from programs.toolchain import BuildError

import iree_reshape
from iree_faults.index import FAULTS, MEASURED
from iree_faults.reproducers import RELEASE

each_fault = pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)


def names_in(scope):
    """Read from the text, since the front ends can't be imported without ONNX and PyTorch."""
    for node in scope.body:
        if isinstance(node, ast.Assign):
            yield from map(ast.unparse, node.targets)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
            yield from (f"{node.name}.{name}" for name in names_in(node) if isinstance(node, ast.ClassDef))


@each_fault
def test_the_workaround_is_where_the_index_says(fault):
    for place in fault.workarounds:
        path, symbol = place.split(":")
        tree = ast.parse(Path(iree_reshape.__file__).parent.joinpath(path).read_text(encoding="utf-8"))
        assert symbol in set(names_in(tree)), f"{place} has moved or gone; update the index"


@each_fault
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the faults were measured on x86-64")
@pytest.mark.filterwarnings("ignore:.*LeafSpec:FutureWarning")
def test_iree_alone_still_has_the_fault(fault):
    # A new release is held to the last one's faults, so that an upgrade shows which it has mended.
    release = RELEASE if RELEASE in MEASURED else MEASURED[-1]
    if release not in fault.seen_on:
        pytest.skip(f"IREE {release} gets it right" if release in fault.right_on else "not tried there")
    try:
        fault.reproduce()
    except BuildError as error:
        assert re.search(fault.symptom, str(error)), f"IREE {RELEASE} now fails in another way: {error}"
    else:
        pytest.fail(
            f"IREE {RELEASE} no longer has this fault: {fault.what} List the release in `right_on`. "
            f"{' and '.join(fault.workarounds)} may go once no supported release is in `seen_on`, "
            "unless another entry names the same."
        )
