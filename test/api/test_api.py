"""The public Python API."""

import inspect
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import iree_reshape
from iree_reshape import (
    InputError,
    InternalError,
    OpFamily,
    Pass,
    Refusal,
    Stuck,
    UsageError,
    ir,
    option,
    register_pass,
    rewrite_module,
    rewrite_text,
)

EXAMPLES = Path(__file__).parents[2] / "examples"
ROW_SUMS = (EXAMPLES / "row_sums.mlir").read_text()


def test_every_public_name_exists() -> None:
    assert all(getattr(iree_reshape, name) for name in iree_reshape.__all__)
    assert not hasattr(iree_reshape, "nothing")


@pytest.mark.parametrize("method", [OpFamily.describe, OpFamily.rebuild, Pass.run, Pass.explain])
def test_types_that_a_plugin_must_name_are_public(method: object) -> None:
    mentioned = set(re.findall(r"iree_reshape[\w.]*\.(\w+)", str(inspect.signature(method))))
    assert mentioned <= set(iree_reshape.__all__)


def test_every_public_name_is_documented() -> None:
    page = (EXAMPLES.parent / "docs/python-api.md").read_text(encoding="utf-8")
    assert set(iree_reshape.__all__) <= set(re.findall(r"`@?(\w+)", page))


def test_text_and_remarks() -> None:
    result = rewrite_text(ROW_SUMS, "bubble-up-expand")
    (remark,) = result.remarks
    assert (remark.op, remark.blocker, remark.lifted_by) == (
        "tensor.expand_shape",
        "linalg.generic",
        "reductions",
    )
    assert (remark.position.line, remark.blocker_position.line) == (19, 6)
    assert str(remark).startswith(
        "-:19:11: remark: tensor.expand_shape is stopped by linalg.generic on line 6"
    )

    lifted = rewrite_text(result.text, ["bubble-up-expand{reductions}", "cse"])
    assert [each.name for each in lifted.passes] == ["bubble-up-expand", "cse"]
    assert lifted.remarks == ()
    assert "tensor.expand_shape %arg0" in lifted.text


def test_in_place_in_the_callers_context() -> None:
    module = ir.Module.parse(ROW_SUMS, ir.Context())
    with ir.Context() as unrelated:
        result = rewrite_module(module, "bubble-up-expand{reductions=true}")
        assert ir.Context.current is unrelated
    assert result.passes[0].ops_changed > 0
    assert "tensor.expand_shape %arg0" in str(module)
    assert not module.context.allow_unregistered_dialects


def test_the_bindings_still_give_the_caller_typed_ops() -> None:
    script = (
        "import sys, iree_reshape as r; text = sys.stdin.read(); r.rewrite_text(text, 'bubble-up-expand');"
        "module = r.ir.Module.parse(text, r.ir.Context()); print(type(module.body.operations[0]).__name__)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], input=ROW_SUMS, text=True) == "FuncOp\n"


def test_parse_error_has_its_position() -> None:
    with pytest.raises(InputError, match=r"^-:2:1: error: ") as caught:
        rewrite_text("\nnonsense", "cse")
    assert caught.value.diagnostics[0].position.line == 2


@pytest.mark.parametrize("wrong", ["no-such-pass", Pass, None])
def test_wrong_pass_leaves_the_module_alone(wrong: object) -> None:
    module = ir.Module.parse(ROW_SUMS, ir.Context())
    before = str(module)
    with pytest.raises(UsageError):
        rewrite_module(module, ["bubble-up-expand", wrong])
    assert str(module) == before


def test_invalid_module_is_not_blamed_on_a_pass() -> None:
    with ir.Context():
        module = ir.Module.parse(ROW_SUMS)
        module.body.operations[0].regions[0].blocks[0].arguments[0].set_type(ir.F32Type.get())
    with pytest.raises(InputError):
        rewrite_module(module, "cse")


@dataclass(frozen=True)
class Tag(Pass):
    name = "tag"
    divisor: int = option(1, "what to divide 12 by")

    def run(self, module: ir.Module) -> int:
        module.operation.attributes["my.tag"] = ir.StringAttr.get(str(12 // self.divisor))
        return 1


def test_pass_instance_runs_inside_the_context() -> None:
    assert 'my.tag = "4"' in rewrite_text("", Tag(divisor=3)).text


def test_pass_explains_itself() -> None:
    class Idle(Tag):
        def explain(self, module: ir.Module) -> list[Stuck]:
            function = module.body.operations[0]
            return [Stuck(function, function, Refusal("it is too long", "divisor"))]

    (remark,) = rewrite_text(ROW_SUMS, Idle()).remarks
    assert (
        remark.message == "func.func is not rewritten: it is too long; divisor=true enables the rewrite [tag]"
    )


def test_failing_pass_keeps_its_cause() -> None:
    with pytest.raises(InternalError, match="pass 'tag' failed") as caught:
        rewrite_text("", Tag(divisor=0))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_pass_that_forgets_its_count() -> None:
    silent = type("Silent", (Pass,), {"name": "silent", "run": lambda self, module: None})
    with pytest.raises(UsageError, match="must return the number of ops"):
        rewrite_text("", silent())


def test_register_pass_refuses_a_taken_name_and_a_forgotten_dataclass() -> None:
    with pytest.raises(UsageError, match="already"):
        register_pass(type("Twin", (Pass,), {"name": "cse"}))
    with pytest.raises(UsageError, match="dataclass"):
        register_pass(type("Plain", (Pass,), {"name": "plain", "fast": option(False, "")}))


def test_warning_about_input_that_is_not_lowered() -> None:
    text = "func.func @f(%x: tensor<2xf32>) { %y = stablehlo.add %x, %x : tensor<2xf32> return }"
    (warning,) = rewrite_text(text, "bubble-up-expand").warnings
    assert "StableHLO" in warning.message
