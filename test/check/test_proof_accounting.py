"""Nothing is taken as harmless: no change to an operand, an attribute, a flag or an effect is proved."""

import re
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from programs.mutants import is_valid
from snippets import parse

from iree_reshape import ir
from iree_reshape.check.proof.interpreter import MEANINGS, OPAQUE, STRUCTURED
from iree_reshape.check.proof.prover import prove
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.mlir.bindings import nested_ops

SCALAR_DIALECTS = ("arith.", "math.", "complex.", "tensor.bitcast")
SCALAR_TYPES = ("f32", "i32", "complex<f32>", "i1", "f64", "i64", "f16", "bf16", "index", "tensor<2xi32>")
# By the start of the names of the ops that have each.
FLAGS = {
    "isExact": ("arith.div", "arith.shr"),
    "nonNeg": ("arith.extui", "arith.uitofp", "arith.index_castui"),
    "disjoint": "affine.linearize_index",
    "unsignedCmp": "scf.for",
    "consume": "hal.tensor.import",
    "mystery": "",
    "some.hint": "",
}
CRASHING_VERIFIERS = ("linalg.", "iree_linalg_ext.", "tensor.", "util.", "flow.")

HARMLESS = {
    ("tensor.rank", "operand 0"): "the type gives the rank",
    ("linalg.matmul", "no indexing_maps"): "they are the default",
    ("util.global", "no sym_visibility"): "@state is public either way",
    ("util.func", "no tied_operands"): "a private function's ties change no value",
    ("util.call", "no tied_operands"): "nor do those of a call",
    ("cf.assert", "msg"): "only the message changes",
    ("cf.assert", "erased"): "a rewrite may accept more",
    ("cf.assert", "repeated"): "it holds the second time too",
    ("util.assume.int", "assumptions"): "a rewrite may assume less",
    ("util.global.store", "repeated"): "it stores the same value",
    ("util.global.load", "no is_immutable"): "the global says so too",
}
# They stand only in a flow.dispatch.workgroups, which must be unchanged, or in another release of IREE.
NOT_TESTED = {OPAQUE, "flow.dispatch.tie_shape", "iree_tensor_ext.dispatch.workload.ordinal"}


def scalar_program(name):
    """With the first types that the op takes."""
    attributes = "{predicate = 2}" if ".cmp" in name else ""
    pairs = sorted(product(SCALAR_TYPES, SCALAR_TYPES), key=lambda pair: pair[0] != pair[1])
    signatures = [([x] * count, y) for x, y in pairs for count in (2, 1, 3)]
    for types, result in [(["i1", "f32", "f32"], "f32"), (["f32", "i32"], "f32"), *signatures]:
        names = [f"%x{number}" for number in range(len(types))]
        text = f"""func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
          %r = "{name}"({", ".join(names)}) {attributes} : ({", ".join(types)}) -> {result}
          return %r : {result}
        }}"""
        with suppress(ir.MLIRError):
            parse(text)
            return text
    raise AssertionError(f"no types fit {name}")


def is_registered(name):
    return parse("").context.is_registered_operation(name)


def ops_of(module):
    """Without the bodies that named linalg ops imply."""
    ops = list(nested_ops(module.operation))
    return [x for x in ops if not (x.parent and re.match(r"linalg\.(?!generic)", x.parent.name))]


def other_texts(text):
    """Each number one higher, each two numbers or loops swapped, and each choice made otherwise."""
    for found in re.finditer(r"(?<![a-z.\d])\d+(?![\dx])", text):
        yield text[: found.start()] + str(int(found[0]) + 1) + text[found.end() :]
    for found in re.finditer(r"\b(d?\d), (d?\d)\b", text):
        yield f"{text[: found.start()]}{found[2]}, {found[1]}{text[found.end() :]}"
    choices = "true:false false:true fastmath<none:fastmath<nnan overflow<none:overflow<nsw"
    for old, new in (each.split(":") for each in f'{choices} <reduction:<parallel 1":2" 1>:2>'.split()):
        if old in text:
            yield text.replace(old, new, 1)


def changes(op):
    """What each is called, and a function that makes it in a copy of `op` and its module."""

    def set_attribute(name, text):
        return lambda op, _: op.attributes.__setitem__(name, ir.Attribute.parse(text))

    for number in range(len(op.operands)):
        yield f"operand {number}", lambda op, spare, number=number: op.operands.__setitem__(number, spare)
    names = [op.attributes[number].name for number in range(len(op.attributes))]
    for name in sorted(set(names) - {"operandSegmentSizes", "sym_name", "function_type", "type"}):
        yield f"no {name}", lambda op, _, name=name: op.attributes.__delitem__(name)
        yield from ((name, set_attribute(name, text)) for text in other_texts(str(op.attributes[name])))
    yield from ((flag, set_attribute(flag, "unit")) for flag, ops in FLAGS.items() if op.name.startswith(ops))
    if not len(op.results) and not len(op.regions) and not re.search("yield|return|br|global$", op.name):
        yield "erased", lambda op, _: op.erase()
        yield "repeated", lambda op, _: op.clone(ir.InsertionPoint(op))


def with_spare_argument(text, position, type_):
    """The module, its op at `position`, and a new argument of the function that has the op."""
    module = parse(text)
    function = op = ops_of(module)[position]
    if type_ is None:
        return module, op, None
    while not function.name.endswith(".func"):
        function = function.parent
    if function.attributes["sym_name"].value != "main":  # Its callers have no value for it.
        return module, op, None
    return module, op, function.regions[0].blocks[0].add_argument(type_, ir.Location.unknown())


def generic_form(module):
    return module.operation.get_asm(print_generic_op_form=True)


def proved_changes(text):
    template = parse(text)
    assert prove(read_program(template), read_program(parse(text)), "main") is None
    for position, op in enumerate(ops_of(template)):
        for what, change in changes(op):
            with template.context, suppress(ir.MLIRError):
                type_ = op.operands[int(what.split()[1])].type if what.startswith("operand ") else None
                module, copy, spare = with_spare_argument(text, position, type_)
                if type_ and not spare:
                    continue
                before, old = read_program(module), generic_form(module)
                change(copy, spare)
                if not spare:
                    new = generic_form(module)
                    may_crash = op.name.startswith(CRASHING_VERIFIERS) and what not in FLAGS
                    # Parsing gives a default back to an attribute that is gone.
                    if (may_crash and not is_valid(new)) or generic_form(module := parse(new)) == old:
                        continue
                if prove(before, read_program(module), "main") is None:
                    yield op.name, what


PARTS = (Path(__file__).parent / "data" / "every_op.mlir").read_text().split("// -----")
SCALAR_OPS = [x for x in MEANINGS if x.startswith(SCALAR_DIALECTS) and not x.endswith("constant")]


@pytest.mark.parametrize("text", PARTS, ids=range(len(PARTS)))
def test_no_change_to_an_op_is_proved(text):
    assert set(proved_changes(text)) - HARMLESS.keys() == set()


@pytest.mark.parametrize("name", sorted(SCALAR_OPS))
def test_no_change_to_a_scalar_op_is_proved(name):
    if not is_registered(name):
        pytest.skip("this release lacks the op")
    assert set(proved_changes(scalar_program(name))) == set()


def test_every_op_with_a_meaning_is_changed():
    ops = (
        op
        for text in PARTS
        for function in read_program(parse(text)).functions.values()
        for op in function.walk()
    )
    changed = {STRUCTURED if op.is_structured else op.name for op in ops}
    assert set(filter(is_registered, MEANINGS.keys() - changed - NOT_TESTED - set(SCALAR_OPS))) == set()
    assert STRUCTURED in changed
