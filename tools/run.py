"""Sets up .venv on first use, then runs iree-reshape-opt, or after `compile` iree-reshape-compile.

python3 tools/run.py examples/split_heads.mlir --pass=bubble-up-expand
python3 tools/run.py compile model.onnx --compare -o model.vmfb
"""

import subprocess
import sys

from venvs import prepare

if __name__ == "__main__":
    compiles = sys.argv[1:2] == ["compile"]
    try:
        scripts = prepare(".venv", extras="[onnx]" if compiles else "")
        command = scripts / ("iree-reshape-compile" if compiles else "iree-reshape-opt")
        sys.exit(subprocess.call([str(command), *sys.argv[1 + compiles :]]))
    except KeyboardInterrupt:
        sys.exit(130)
