"""Makes the virtual environments that the other scripts run in. Needs only the standard library."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def prepare(
    name: str, *, extras: str = "", pins: Sequence[str] = (), only_pins: bool = False, checkout: Path = ROOT
) -> Path:
    """Installs the checkout into the environment `name`, unless done, and returns its folder of scripts."""
    if sys.version_info < (3, 10):  # noqa: UP036 (any Python can start this script)
        sys.exit(f"error: this needs Python 3.10 or later, not {sys.version.split()[0]}")
    folder = checkout / name
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    stamp = folder / f"installed{extras}.txt"
    wanted = "\n".join([*pins, (ROOT / "pyproject.toml").read_text(encoding="utf-8")])
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        print(f"Setting up {name} ...", file=sys.stderr)
        if not any(scripts.glob("pip*")):
            _step(sys.executable, "-m", "venv", folder)
        pip = [scripts / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
        _step(*pip, "install", "--editable", f"{checkout}{extras}", *pins, *["--no-deps"] * only_pins)
        # pip compiles what it copies, but not an editable checkout.
        _step(scripts / "python", "-m", "compileall", "-q", checkout / "iree_reshape")
        stamp.write_text(wanted, encoding="utf-8")
    return scripts


def _step(*command: object) -> None:
    words = [str(word) for word in command]
    # Standard output is kept for the IR.
    if subprocess.run(words, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit(f"error: set-up failed at: {' '.join(words)}")
