"""What a pass is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from iree_reshape.core.refusal import Stuck
from iree_reshape.mlir.bindings import ir

Value = TypeVar("Value", bool, int, str)


def option(default: Value, help: str) -> Value:
    """Declares a field of a pass as an option. `multi_use` is spelled `multi-use` on the command line."""
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Pass:
    """A frozen dataclass whose fields are its options and whose docstring is its help."""

    name: ClassVar[str]
    explains_every_copy: ClassVar[bool] = False
    """Whether the copies that `explain` does not name get a remark too, and so do the kernels."""
    not_judged: ClassVar[str] = ""
    """What it writes that no check can run. `--check` and `--prove` then judge its input, and say so."""
    needs_every_dialect: ClassVar[bool] = True
    """If not, it creates only ops of the input's dialects and of those in a `small_context`."""

    def steps(self, module: ir.Module) -> Sequence["Pass"]:
        """The passes that run and explain under its name, in order."""
        return [self]

    def run(self, module: ir.Module) -> int:
        """Rewrites `module` in place, and returns how many ops it changed."""
        raise NotImplementedError

    def left_out(self, module: ir.Module) -> str:
        """`not_judged`, with what it can say of `module`, which `run` has just rewritten."""
        return self.not_judged

    def explain(self, module: ir.Module) -> Iterable[Stuck]:
        """Says what stayed in `module`, which `run` has just rewritten, and why."""
        return ()
