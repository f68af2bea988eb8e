"""Runs lit and pytest on IREE 3.12, in a copy of the checkout whose test inputs are in that release's syntax.

python3 tools/run_tests_on_3_12.py [ARGUMENTS OF PYTEST]
"""

from __future__ import annotations

import re
import shutil
import subprocess
import sys

from venvs import ROOT, prepare

COPY = ROOT / "build" / "iree-3.12"
PINS = ["iree-base-compiler==3.12.0", "iree-base-runtime==3.12.0"]
# They speak of both syntaxes.
KEPT = ("test_release_advice.py", "installing.md")


def respell(text: str, in_f_strings: bool) -> str:
    maps = r"\1 {{\2}}" if in_f_strings else r"\1 {\2}"
    text = re.sub(r"(?s)(attention|\{op\}) <(indexing_maps = .*?[\]}])>", maps, text)
    return re.sub(r"(sort dimension\(\S+)\s+ins(\([^()]*\))(\s+outs\([^()]*\))?", r"\1 outs\2", text)


def copy_checkout() -> None:
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (COPY / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, COPY / name)
        is_input = name.startswith(("test", "docs", "examples")) and name.endswith((".mlir", ".py", ".md"))
        if is_input and not name.endswith(KEPT):
            text = respell((ROOT / name).read_text(encoding="utf-8"), name.endswith(".py"))
            (COPY / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    copy_checkout()
    scripts = prepare(".venv", extras="[dev]", pins=PINS, checkout=COPY)
    commands = [["lit", "--succinct", "--verbose", "test"], ["pytest", "--quiet", *sys.argv[1:]]]
    sys.exit(max(subprocess.call([str(scripts / name), *words], cwd=COPY) for name, *words in commands))
