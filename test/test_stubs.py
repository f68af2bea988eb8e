"""The stubs in iree_reshape/mlir/stubs are true of the installed bindings, and mypy uses them."""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from iree.compiler import ir, passmanager
from iree.compiler._mlir_libs import _mlir, _mlirDialectsLinalg

ROOT = Path(__file__).parent.parent
STUBS = ROOT / "iree_reshape/mlir/stubs"

# A type can follow these protocols without having their methods.
PROTOCOLS = {"__len__": len, "__iter__": iter, "__getitem__": lambda x: x[0], "__buffer__": memoryview}

PROGRAM = """
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> attributes {
    map = affine_map<(d0)[s0] -> (d0 + s0)>, list = [1], number = 1, dense = dense<[1, 2]> : tensor<2xi32>,
    narrow = array<i32: 1>, wide = array<i64: 1>} {
  %y = arith.negf %x : tensor<2xf32>
  cf.br ^next
^next:
  return %y : tensor<2xf32>
}
"""

USES = """
from iree_reshape import ir

def uses(op: ir.Operation, value: ir.Value, block: ir.Block) -> None:
    op.operands[0] = op.result
    op.attributes["dimension"].value
    ir.RankedTensorType(value.type).rank
    uses(block.operations[0].operation, value, block)
    op.opernds  # attr-defined
    ir.Valeu  # attr-defined
    value.type.rank  # attr-defined
    uses(value, value, block)  # arg-type
    uses(block.operations[0], value, block)  # arg-type
    op.parent.name  # union-attr
"""


def declared(body):
    """The classes, functions and variables in a stub, or in one of its classes."""
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node.name, node
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id, node
        elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call):
            yield node.targets[0].id, node


def read_stub(name):
    return dict(declared(ast.parse((STUBS / name).read_text()).body))


def has_decorator(node, name):
    return name in map(ast.unparse, getattr(node, "decorator_list", ()))


CLASSES = read_stub("ir.pyi")
REAL = [name for name, node in CLASSES.items() if not has_decorator(node, "type_check_only")]


def bases(name):
    return [base for node in CLASSES[name].bases if (base := ast.unparse(node).split("[")[0]) in CLASSES]


def members(name):
    """With those that it inherits."""
    inherited = {member: node for base in bases(name) for member, node in members(base).items()}
    return inherited | dict(declared(CLASSES[name].body))


def samples():
    """An object of each class whose members only an object shows, and of the others that are at hand."""
    module = ir.Module.parse(PROGRAM, ir.Context())
    function = module.body.operations[0].operation
    region = function.regions[0]
    block = region.blocks[0]
    op, map_ = block.operations[0].operation, function.attributes["map"].value
    found = [module, function, function.regions, region, region.blocks, block, block.arguments, op]
    found += [block.operations, block.operations[1].successors, block.arguments[0], op.operands, op.results]
    found += [op.opview, op.result, op.result.type, next(op.result.uses), map_, map_.results]
    found += [function.attributes, function.attributes[0]]
    found += [function.attributes[name] for name in ("map", "list", "number", "dense", "narrow", "wide")]
    try:
        ir.Module.parse("?", module.context)
    except ir.MLIRError as error:
        found += [error, error.error_diagnostics[0]]
    return found


def test_every_class_exists_with_its_bases():
    assert [name for name in REAL if not hasattr(ir, name) and not hasattr(_mlir.ir, name)] == []
    pairs = [(name, base) for name in REAL for base in bases(name) if base in REAL]
    assert [pair for pair in pairs if not issubclass(*(getattr(_mlir.ir, x) for x in pair))] == []


def test_every_member_exists():
    objects, missing = samples(), []
    for name in REAL:
        class_ = getattr(ir, name, None) or getattr(_mlir.ir, name)
        sample = next((x for x in objects if isinstance(x, class_)), None)
        for member in members(name):
            if member in PROTOCOLS:
                PROTOCOLS[member](sample)
            elif not hasattr(class_, member) and not hasattr(sample, member):
                missing.append(f"{name}.{member}")
    assert missing == []


def test_properties_give_what_they_declare():
    names = vars(_mlir.ir) | {"Iterator": Iterator}
    for sample in samples():
        name = next(class_.__name__ for class_ in type(sample).__mro__ if class_.__name__ in REAL)
        for member, node in members(name).items():
            if has_decorator(node, "property") and (member != "result" or len(sample.results) == 1):
                expected = eval(re.sub(r"\[.*\]", "", ast.unparse(node.returns)), names)
                assert isinstance(getattr(sample, member), expected), f"{name}.{member}"


def test_the_other_modules_have_what_is_declared():
    real = vars(_mlir) | vars(_mlirDialectsLinalg) | vars(passmanager)
    for name, node in read_stub("native.pyi").items():
        assert name in real
        for member, _ in declared(node.body) if isinstance(node, ast.ClassDef) else ():
            assert hasattr(real[name], member), f"{name}.{member}"


def test_mypy_rejects_each_misuse_and_nothing_else(tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text(USES)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", plugin]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    lines = enumerate(USES.splitlines(), start=1)
    expected = [(str(number), line.partition("# ")[2]) for number, line in lines if "#" in line]
    found = re.findall(r":(\d+): error: .*\[(.*)\]$", output.stdout, re.MULTILINE)
    assert found == expected, output.stdout + output.stderr
