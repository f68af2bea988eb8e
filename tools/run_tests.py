"""Sets up .venv on first use, then runs every test and lint, or only the named steps.

python3 tools/run_tests.py [lint] [format] [types] [lit] [pytest] [oldest-iree]
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable

from venvs import ROOT, prepare

OLDEST_IREE = "iree-base-compiler==3.10.0"
EXAMPLE = "examples/split_heads.mlir"


def tool(name: str, *arguments: str, stdin: bytes = b"") -> bool:
    scripts = prepare(".venv", extras="[dev]")
    return subprocess.run([str(scripts / name), *arguments], cwd=ROOT, input=stdin).returncode == 0


def main_job_on_oldest_iree() -> bool:
    """The example is rewritten, keeps its values, and reads as its CHECK lines say."""
    command = prepare(".venv-oldest", pins=[OLDEST_IREE]) / "iree-reshape-opt"
    flags = ["--pass=bubble-up-expand", "--check", "--explain", "--stats"]
    done = subprocess.run([str(command), EXAMPLE, *flags], cwd=ROOT, stdout=subprocess.PIPE)
    return done.returncode == 0 and tool("filecheck", EXAMPLE, stdin=done.stdout)


def main(names: list[str]) -> int:
    steps: dict[str, Callable[[], bool]] = {
        "lint": lambda: tool("ruff", "check"),
        "format": lambda: tool("ruff", "format", "--check"),
        "types": lambda: tool("mypy"),
        "lit": lambda: tool("lit", "--succinct", "--verbose", "test"),
        "pytest": lambda: tool("pytest", "--quiet"),
        "oldest-iree": main_job_on_oldest_iree,
    }
    if not steps.keys() >= set(names):
        sys.exit(__doc__)
    failed = []
    for name in names or steps:
        print(f"== {name}", flush=True)
        if not steps[name]():
            failed.append(name)
    print(f"FAILED: {', '.join(failed)}" if failed else "All passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
