"""Sets up .venv on first use, then runs iree-reshape-opt with the given arguments.

python3 tools/run.py examples/split_heads.mlir --pass=bubble-up-expand
"""

import subprocess
import sys

from venvs import prepare

if __name__ == "__main__":
    try:
        sys.exit(subprocess.call([str(prepare(".venv") / "iree-reshape-opt"), *sys.argv[1:]]))
    except KeyboardInterrupt:
        sys.exit(130)
