"""The ops that have no family, by the part that they play. A name that ends in a dot is a prefix.

An op that is not listed is a wall that is never erased, and whose regions are left alone.
"""

from functools import cache

from iree_reshape.core.graph import WallKind
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import enclosing, name_of

MODULE = "builtin.module"
INITIALIZER = "util.initializer"
FUNCTIONS = ("func.func", "util.func", INITIALIZER)
CALLS = ("func.call", "util.call")
RETURNS = ("func.return", "util.return")
GLOBAL, GLOBAL_LOAD, GLOBAL_STORE = "util.global", "util.global.load", "util.global.store"
IMPORT, EXPORT, ALIAS = "hal.tensor.import", "hal.tensor.export", "hal.tensor.alias"
CONSTANT, EMPTY, FILL = "arith.constant", "tensor.empty", "linalg.fill"
DIM, EXTRACT, FROM_ELEMENTS = "tensor.dim", "tensor.extract", "tensor.from_elements"
ASSERT, ASSUME = "cf.assert", "util.assume.int"
BARRIER, COMPUTE_START = "util.optimization_barrier", "iree_tensor_ext.compute_barrier.start"
DISPATCHES, ALLOCA = "flow.dispatch", "flow.tensor.alloca"
ONLINE_ATTENTION = "iree_linalg_ext.online_attention"

CONCAT, GENERIC = "tensor.concat", "linalg.generic"
LINALG_INDEX, LINALG_EXT_INDEX = LOOP_INDICES = "linalg.index", "iree_linalg_ext.index"
LOOPS = ("scf.for", "scf.while")
CONTAINERS = (MODULE, *FUNCTIONS, "scf.")
"""The passes work in their regions. A dispatch is already formed, and an unknown op is opaque."""

MARKERS = ("flow.tensor.tie_shape", "iree_tensor_ext.compute_barrier.")
"""Each result is an operand under another name."""

QUANTIZES = (*(f"iree_linalg_ext.{x}quantize_affine" for x in ("", "de")), "math.roundeven")
"""They show that a model rounds its activations to a few bits, or that another runtime may."""

ROUNDS_FLOATS = ("arith.", "math.", "complex.", "linalg.softmax", "iree_linalg_ext.attention")
KEEPS_FLOATS_EXACT = (CONSTANT, "arith.select", "arith.bitcast")

SCALAR_ARITHMETIC = ("arith.", "affine.", ASSUME)

PURE = (
    *(f"{dialect}." for dialect in ("arith", "math", "complex", "tensor", "linalg", "iree_linalg_ext")),
    *(f"flow.tensor.{name}" for name in ("reshape", "bitcast", "splat")),
    *(f"affine.{name}" for name in ("apply", "min", "max")),
    "iree_tensor_ext.bitcast",
    "flow.tensor.constant",
    GLOBAL_LOAD,
)
"""They have no effect but their results."""

COPIES = {
    "tensor.extract_slice": ("slice", None),
    "tensor.insert_slice": ("insert", 0),
    CONCAT: ("concat", None),
    "tensor.pad": ("pad", None),
    "linalg.pack": ("pack", 0),
    "linalg.unpack": ("unpack", None),
    "linalg.transpose": ("transpose", None),
    "flow.tensor.slice": ("slice", None),
    "flow.tensor.update": ("insert", -1),
    "flow.tensor.clone": ("copy", None),
}
"""For walls: what --explain calls each, and which tensor operand it moves, if not its result."""

_WALLS = {
    WallKind.BOUNDARY: (CONSTANT, *RETURNS, "util.global.", "hal.", "flow.tensor.constant", *MARKERS),
    WallKind.COMPUTE: ("linalg.", "iree_linalg_ext.", "iree_encoding."),
    WallKind.DISPATCH: (DISPATCHES,),
}


@cache
def wall_kind(name: str) -> WallKind:
    if name == EXTRACT:
        return WallKind.EXTRACT
    return next((kind for kind, names in _WALLS.items() if name.startswith(names)), WallKind.OTHER)


def module_of(op: ir.Operation) -> ir.Operation:
    return enclosing(op, MODULE) or op


def in_initializer(op: ir.Operation | None) -> bool:
    return enclosing(op, INITIALIZER) is not None


def entry_name(op: ir.Operation) -> str:
    """That of the function around `op`. The body of an exported model's `@main` is in `@main$async`."""
    function = enclosing(op, FUNCTIONS)
    return name_of(function).removesuffix("$async") if function and "sym_name" in function.attributes else ""
