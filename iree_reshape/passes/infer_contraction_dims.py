"""The infer-contraction-dims pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from iree_reshape.bridge.blocks import rewritable_blocks
from iree_reshape.core.contraction import Contraction
from iree_reshape.mlir.attributes import i64_list, optional_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.attributes import CONTRACTION
from iree_reshape.ops.families.linalg import infer_contraction
from iree_reshape.passes.base import Pass, option
from iree_reshape.support.errors import UsageError

_DYNAMIC = -1
_MAX_I64 = 2**63 - 1


@dataclass(frozen=True)
class InferContractionDims(Pass):
    """Annotate each contraction with its batch, m, n and k loops, as its indexing maps give them."""

    name = "infer-contraction-dims"
    tile_batch: int = option(0, "tile size for the fastest-varying batch loop")
    tile_m: int = option(0, "tile size for the fastest-varying m loop")
    tile_n: int = option(0, "tile size for the fastest-varying n loop")
    tile_k: int = option(0, "tile size for the fastest-varying k loop")

    def __post_init__(self) -> None:
        for role, size in self._tiles.items():
            if not 0 <= size <= _MAX_I64:
                raise UsageError(f"{self.name}: tile-{role} must be from 0 to 2^63 - 1, not {size}")

    @property
    def _tiles(self) -> dict[str, int]:
        return {"batch": self.tile_batch, "m": self.tile_m, "n": self.tile_n, "k": self.tile_k}

    def run(self, module: ir.Module) -> int:
        blocks = rewritable_blocks(module)
        return sum(self._annotate(op.operation) for block in blocks for op in block.operations)

    def _annotate(self, op: ir.Operation) -> bool:
        """Brings the attribute up to date, and says whether that changed it."""
        old = optional_attribute(op, CONTRACTION)
        contraction = infer_contraction(op)
        if contraction is None:
            if old is not None:
                del op.attributes[CONTRACTION]
            return old is not None
        op.attributes[CONTRACTION] = new = self._attribute(contraction)
        return old is None or old != new

    def _attribute(self, contraction: Contraction) -> ir.DictAttr:
        entries: dict[str, Sequence[int]] = {
            "batch": contraction.batch,
            "m": contraction.m,
            "n": contraction.n,
            "k": contraction.k,
            "other": contraction.other,
            "sizes": [_DYNAMIC if size is None else size for size in contraction.sizes],
        }
        if any(self._tiles.values()):
            entries["tile_sizes"] = contraction.tile_sizes(**self._tiles)
        return ir.DictAttr.get({key: i64_list(values) for key, values in entries.items()})
