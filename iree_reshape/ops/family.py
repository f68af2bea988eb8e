"""What the engine needs to know about a kind of op."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Nest
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir


class OpFamily:
    """Describing an op lets every pass split, merge and drop its loops."""

    own_attributes: ClassVar[frozenset[str]] = frozenset()
    """The attributes that every op of the family has, and that `rebuild` keeps right."""
    optional_attributes: ClassVar[frozenset[str]] = frozenset()
    """Others that `rebuild` keeps right. An unknown list with an entry for each loop stops all change."""

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        """The op's loops. A refusal makes it a wall."""
        raise NotImplementedError

    def rebuild(self, node: Node, build: Builder) -> ir.Operation | None:
        """Finishes a change; `node.op` already has its new operands and result types.

        Either updates the op's attributes and body, or returns an op that replaces it.
        """
        return None


Family = TypeVar("Family", bound=type[OpFamily])

_families: dict[str, OpFamily] = {}


def register_op(*names: str) -> Callable[[Family], Family]:
    """A class decorator: the family describes the ops with these names."""

    def register(family: Family) -> Family:
        _families.update(dict.fromkeys(names, family()))
        return family

    return register


def family_of(name: str) -> OpFamily | None:
    if name in _families:
        return _families[name]
    # The named linalg ops differ from release to release, so they are not listed. A fill is no node.
    return _families["linalg.*"] if name.startswith("linalg.") and name != "linalg.fill" else None
