"""Reads a `--pass-pipeline`, and finds what its anchors select."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from iree_reshape.bridge.blocks import computing_blocks
from iree_reshape.driver.registry import parse_pass
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import ops_in, with_parents
from iree_reshape.ops.catalog import FUNCTIONS, INITIALIZER, MODULE
from iree_reshape.passes.base import Pass
from iree_reshape.support.errors import UsageError

_ANY = "any"
_TOKEN = re.compile(r"\s*([\w.-]+\s*(?:\(|\{[^{}]*\})?|\S)")


class Anchored(NamedTuple):
    pass_: Pass
    anchors: tuple[str, ...] = ()
    """The names of the ops that lead from the module to where the pass runs."""


def parse_pipeline(text: str) -> list[Anchored]:
    """Such as `builtin.module(any(a,b{x=1}),c)`."""
    found: list[Anchored] = []
    anchors: list[str] = []
    tokens = _TOKEN.findall(text)
    if not tokens or tokens[0].replace(" ", "") not in (f"{MODULE}(", f"{_ANY}("):
        raise UsageError(f"a pass pipeline stands inside '{MODULE}(...)', and '{text}' does not")
    for previous, token in zip(["(", *tokens], [*tokens, ""], strict=True):
        starts_item = previous.endswith(("(", ","))
        if starts_item and token.endswith("(") and token != "(":
            anchors.append(token[:-1].strip())
        elif starts_item and token not in ("", "(", ")", ","):
            found.append(Anchored(parse_pass(token), tuple(anchors[1:])))
        elif token == ")" and anchors and previous != ",":
            anchors.pop()
        elif starts_item or token != ("," if anchors else ""):
            problem = f"did not expect '{token}' after '{previous}'" if token else "a ')' is missing"
            raise UsageError(f"cannot read the pass pipeline '{text}': {problem}")
    return found


def selects_module(step: Anchored, module: ir.Module) -> bool:
    """A pass works on a whole module, so its anchors have to select all functions or none."""
    if not step.anchors:
        return True
    selected = [module.operation]
    for anchor in step.anchors:
        selected = [op for parent in selected for op in _children(parent) if anchor in (_ANY, op.name)]
    owners = (block.owner.operation for block in computing_blocks(module))
    functions, holders = (
        [op for op in owners if op.name in FUNCTIONS and op.name != INITIALIZER],
        set(selected),
    )
    left_out = [op for op in functions if holders.isdisjoint(with_parents(op))]
    if left_out and (len(left_out) < len(functions) or step.anchors[-1] == INITIALIZER):
        raise UsageError(
            f"the anchor '{step.anchors[-1]}' leaves out a {left_out[0].name}, but pass '{step.pass_.name}' "
            f"works on the whole module; write '{MODULE}({step.pass_.name})'"
        )
    return not left_out


def _children(op: ir.Operation) -> Iterator[ir.Operation]:
    return (child for region in op.regions for block in region.blocks for child in ops_in(block))
