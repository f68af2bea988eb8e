"""Which loops a term depends on.

Inside a loop, terms use two names for what changes from step to step: its position, and its carried values.
A reduction and a combining region count as loops. All loops at one depth share those names, so that a loop
of the rewrite gets the terms of its twin. `Term.scopes` has one bit for each name.
"""

from dataclasses import dataclass, field

from iree_reshape.check.proof.terms import Term


@dataclass
class Scope:
    """The inside of a loop, or at depth 0 that of the function."""

    depth: int = 0
    risks: list[Term] = field(default_factory=list)
    """Terms that decide whether a step fails on its carried values. The loop's twin must have the same."""

    @property
    def position_bit(self) -> int:
        return 1 << 2 * (self.depth - 1)

    @property
    def carried_bit(self) -> int:
        return self.position_bit << 1

    @property
    def visible_bits(self) -> int:
        """Those of this loop and of all around it."""
        return (1 << 2 * self.depth) - 1

    def varies_in(self, term: Term) -> bool:
        return bool(term.scopes & (self.position_bit | self.carried_bit))

    def is_carried_into(self, term: Term) -> bool:
        return bool(term.scopes & self.carried_bit)

    def reads_any_carried(self, term: Term) -> bool:
        return any(Scope(depth).is_carried_into(term) for depth in range(1, self.depth + 1))
