"""The term of each op's results. Importing a module registers its ops with the interpreter."""

from iree_reshape.check.proof.semantics import (  # noqa: F401
    attention,
    control,
    indexed,
    movement,
    opaque,
    runtime,
    scalars,
    structured,
)  # fmt: skip
