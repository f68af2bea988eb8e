"""Imports go one way, and only ops/, kernels/, check/ and frontends/ know the names of ops."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "iree_reshape"
# Each may import those before it.
LAYERS = [
    "version", "support", "core", "targets", "planning", "mlir", "reading", "ops", "bridge", "kernels",
    "passes", "driver", "check", "reporting", "rewriting", "frontends", "compiling", "running", "comparing",
    "profiling", "api", "cli", "__init__",
]  # fmt: skip
DIALECTS = "affine arith builtin cf complex flow func hal iree_\\w+ linalg math scf stream tensor util"
# Also a prefix, such as "linalg.", and a pattern, such as "linalg.*".
OP_NAME = re.compile(rf"(?!iree_reshape)({DIALECTS.replace(' ', '|')})\.[\w.*]*")


def layer_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


def trees_of(layer):
    files = sorted(file for file in PACKAGE.rglob("*.py") if layer_of(file) == layer)
    assert files
    return [(file.relative_to(PACKAGE.parent), ast.parse(file.read_text())) for file in files]


def imports(tree, package):
    """In full, such as `iree_reshape.core.size.ONE`. Those inside functions count too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def may_import(layer, name):
    top, *path = name.split(".")
    if top == "iree":
        return layer in ("running", "comparing") and path[:1] == ["runtime"]
    if top != "iree_reshape":
        return True
    if layer == "check":
        return path[:1] in (["check"], ["support"]) or path[:2] == ["mlir", "bindings"]
    return bool(path) and path[0] in LAYERS[: LAYERS.index(layer) + 1]


def op_names(tree):
    """A docstring or a message may mention an op, but is never just its name."""
    texts = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [text for text in texts if isinstance(text, str) and OP_NAME.fullmatch(text)]


def test_every_file_is_in_a_layer():
    assert set(map(layer_of, PACKAGE.rglob("*.py"))) == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    found = [
        (file, name) for file, tree in trees_of(layer) for name in imports(tree, ".".join(file.parent.parts))
    ]
    assert [f"{file}: {name}" for file, name in found if not may_import(layer, name)] == []


@pytest.mark.parametrize(
    "layer", [layer for layer in LAYERS if layer not in ("ops", "kernels", "check", "frontends")]
)
def test_op_names_are_listed_in_ops_only(layer):
    assert [f"{file}: {name}" for file, tree in trees_of(layer) for name in op_names(tree)] == []


def test_breaches_are_found():
    tree = ast.parse(
        "def f():\n from ..ops import catalog\n return 'tensor.pad', 'scf.', 'a tensor.pad stays'"
    )
    (name,) = imports(tree, "iree_reshape.core")
    assert may_import("bridge", name) and not may_import("core", name) and not may_import("check", name)
    assert op_names(tree) == ["tensor.pad", "scf."]
