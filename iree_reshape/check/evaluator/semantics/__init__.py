"""What each op computes. Importing a module registers its ops with the machine."""

from iree_reshape.check.evaluator.semantics import (  # noqa: F401
    attention,
    control,
    dispatches,
    indexed,
    ordered,
    runtime,
    scalars,
    structured,
    tensors,
)  # fmt: skip
