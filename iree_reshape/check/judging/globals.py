"""Nothing outside a module sees the type of a private global, so a rewrite may drop its unit dims."""

from iree_reshape.check.snapshot.elements import Array
from iree_reshape.check.snapshot.program import Program


def with_unit_dims_of(program: Program, other: Program, name: str, contents: Array) -> Array:
    """What the global `name` holds in `other`, shaped for `program` if only their unit dims differ."""
    wanted, given = _private_shape(program, name), _private_shape(other, name)
    if wanted is None or given is None or [x for x in wanted if x != 1] != [x for x in given if x != 1]:
        return contents
    sizes = (size for size, declared in zip(contents.shape, given, strict=True) if declared != 1)
    return contents.reshape([1 if declared == 1 else next(sizes) for declared in wanted])


def _private_shape(program: Program, name: str) -> tuple[int | None, ...] | None:
    declared = program.globals.get(name)
    is_private = declared and declared.attributes.get("sym_visibility") == "private"
    return declared.attributes["type"].shape if declared and is_private else None
