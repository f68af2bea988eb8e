"""What the engine needs to know about a kind of op."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Inspection, Kind, Nest
from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.catalog import FILL


class OpFamily:
    """Describing an op lets every pass split, merge and drop its loops."""

    own_attributes: ClassVar[frozenset[str]] = frozenset()
    """The attributes that every op of the family has, and that `rebuild` keeps right."""
    optional_attributes: ClassVar[frozenset[str]] = frozenset()
    """Others that `rebuild` keeps right. An unknown list with an entry for each loop stops all change."""
    reads_sizes: ClassVar[bool] = True
    """If `describe` neither reads nor relates sizes, an op that has not changed is described only once."""

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        """The op's loops. A refusal makes it a wall."""
        raise NotImplementedError

    def inspect(self, op: ir.Operation) -> Inspection:
        return Inspection()

    def rebuild(self, node: Node, build: Builder) -> ir.Operation | None:
        """Finishes a change; `node.op` already has its new operands and result types.

        Either updates the op's attributes and body, or returns an op that replaces it.
        """
        return None


Family = TypeVar("Family", bound=type[OpFamily])
Creator = Callable[[Node, Sequence[ir.Value], ir.ShapedType, Builder], ir.Operation]
"""Builds a node that a plan added, from the values of its inputs and the type of its result."""

ANY_NAMED_LINALG_OP = "linalg.*"
"""They differ from release to release, so they are not listed."""

_families: dict[str, OpFamily] = {}
creators: dict[Kind, Creator] = {}


def register_op(*names: str) -> Callable[[Family], Family]:
    """A class decorator: the family describes the ops with these names."""

    def register(family: Family) -> Family:
        _families.update(dict.fromkeys(names, family()))
        return family

    return register


def creates(*kinds: Kind) -> Callable[[Creator], Creator]:
    def register(creator: Creator) -> Creator:
        creators.update(dict.fromkeys(kinds, creator))
        return creator

    return register


def family_of(name: str) -> OpFamily | None:
    if name in _families:
        return _families[name]
    # A fill is no node: it is made again in whatever shape its readers want.
    return _families[ANY_NAMED_LINALG_OP] if name.startswith("linalg.") and name != FILL else None
