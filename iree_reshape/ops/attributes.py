"""What the attributes that users and other passes put on an op mean for a rewrite."""

from collections.abc import Mapping

from iree_reshape.core.refusal import Refusal
from iree_reshape.mlir.bindings import ir

CONTRACTION = "iree_reshape.contraction"

_PER_LOOP = ("lowering_config", "compilation_info", "split_reduction")
_OF_GENERIC = ("indexing_maps", "iterator_types", "operandSegmentSizes", "doc", "library_call")

Attributes = Mapping[str, ir.Attribute]


def is_derived(name: str) -> bool:
    """The attribute only notes something about its op, and does not outlive it."""
    return name.startswith(("iree_reshape.", "linalg."))


def is_placed(attributes: Attributes) -> bool:
    """They say where the op runs, as `stream.affinity` does."""
    return any(name.startswith("stream.") for name in attributes)


def why_not_rebuilt(attributes: Attributes, loop_count: int) -> Refusal | None:
    """`attributes` are those that the op's family does not know. They would go with it unchanged."""
    for name, attribute in attributes.items():
        if is_derived(name):
            continue
        lists = ir.ArrayAttr, ir.DenseI64ArrayAttr, ir.DenseI32ArrayAttr
        one_per_loop = isinstance(attribute, lists) and len(attribute) == loop_count
        # A known one may be nested in a dictionary, and an unknown one shows by its form.
        if any(x in f"{name} {attribute}" for x in _PER_LOOP) or one_per_loop:
            return Refusal("it has an attribute that is tied to its loops, such as a lowering_config")
        if name in _OF_GENERIC:
            return Refusal("it has an attribute whose name would mean something else on a linalg.generic")
    return None
