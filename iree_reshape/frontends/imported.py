"""What a front end gives to the build."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output of a model."""

    name: str
    shape: tuple[int | str | None, ...]
    """A dynamic size is its name, or None if it has none."""
    dtype: "np.dtype"

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype}[{', '.join('?' if x is None else str(x) for x in self.shape)}]"


@dataclass(frozen=True)
class Imported:
    path: Path
    """MLIR that iree-compile takes."""
    function: str
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    flags: tuple[str, ...] = ()
    """Those that iree-compile needs for it."""
    conditions: tuple[str, ...] = ()
    """What the model assumes of its inputs' named sizes, such as `length <= 512`."""
