"""The term of each op's results. Importing a module registers its ops with the interpreter."""

from iree_reshape.check.proof.semantics import (
    attention,
    control,
    indexed,
    movement,
    opaque,
    runtime,
    scalars,
    structured,
)

__all__ = ["attention", "control", "indexed", "movement", "opaque", "runtime", "scalars", "structured"]
