"""Makes a test model from an ONNX file: its MLIR as `optimize` gets it, and onnxruntime's results.

python tools/record_model.py MODEL.onnx test/data/models/NAME.inputs.json

The sidecar describes the arguments, as `sidecars.py` reads it. NAME.mlir and NAME.npz are written beside it.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from sidecars import draw_arguments

from iree_reshape.compiling.compiler import run_tool
from iree_reshape.compiling.flags import Flags
from iree_reshape.compiling.inputs import read_input
from iree_reshape.compiling.targets import with_target


def main(model: str, sidecar: str) -> None:
    stem = sidecar.removesuffix(".inputs.json")
    session = onnxruntime.InferenceSession(model)
    feed = dict(zip((x.name for x in session.get_inputs()), draw_arguments(Path(sidecar)), strict=True))
    np.savez(f"{stem}.npz", **{f"result{n}": x for n, x in enumerate(session.run(None, feed))})
    with tempfile.TemporaryDirectory() as scratch:
        source = read_input(model, Path(scratch)).mlir
        flags, _ = with_target(Flags(("--iree-llvmcpu-target-cpu=generic",)), source)
        run_tool("iree-compile", flags.between("start", "global-optimization"), source, Path(f"{stem}.mlir"))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
