"""Runs the examples in README.md and docs/*.md. A block's language says how:

console  Each `$ ` line is a shell command, run in a scratch folder that has `examples` and `test`.
         It must succeed, and print the lines below it on stdout and stderr together.
mlir     A block whose first line is `// --pass=NAME`, maybe with more flags, is an input. The next
         mlir block is what the command makes of it, with maps printed in place.
python   A page's blocks run in order, in one namespace and a process of their own, in such a folder.
output   What the page's python blocks print. They may print more.

Other blocks, such as `sh`, are not run. In what is shown as printed, `...` stands for any text, and
line breaks, indentation and the times of `--stats` don't count.
"""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pytest

from iree_reshape.cli import command, compile_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def blocks(language: str, pages: list[Path] = PAGES) -> list[Block]:
    return [
        Block(page, match.string.count("\n", 0, match.start()) + 1, match[1])
        for page in pages
        for match in re.finditer(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))
    ]


def rewrites() -> list[tuple[Block, Block | None]]:
    pairs = (pair for page in PAGES for pair in pairwise([*blocks("mlir", [page]), None]))
    return [(before, after) for before, after in pairs if before.text.startswith("// --")]


def printed_by(words: list[str], folder: Path, stdin: str = "") -> str:
    done = subprocess.run(
        words,
        cwd=folder,
        env=os.environ | {"PATH": PATH},
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def assert_shows(shown: str, printed: str) -> None:
    def squeezed(text: str) -> str:
        return " ".join(re.sub(r"time in ms +\d+", "time in ms", text).split())

    pattern = ".*".join(re.escape(squeezed(piece)) for piece in shown.split("..."))
    assert re.fullmatch(pattern, squeezed(printed)), f"shown:\n{shown}\nprinted:\n{printed}"


@pytest.fixture
def scratch(tmp_path: Path) -> Path:
    for name in ("examples", "test"):
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


@pytest.mark.parametrize("block", blocks("console"), ids=str)
def test_console(block: Block, scratch: Path) -> None:
    preamble, *steps = re.split(r"(?m)^\$ ", block.text.replace("\\\n", ""))
    assert not preamble, "a console block starts with `$ `"
    for step in steps:
        line, _, shown = step.partition("\n")
        assert_shows(shown, printed_by(["bash", "-o", "pipefail", "-c", line], scratch))


@pytest.mark.parametrize(("before", "after"), rewrites(), ids=str)
def test_rewrite(before: Block, after: Block | None) -> None:
    assert after, "no mlir block shows the output"
    flags = shlex.split(before.text.partition("\n")[0].removeprefix("//"))
    printed = printed_by(["iree-reshape-opt", "--mlir-print-local-scope", *flags], ROOT, before.text)
    # The module that the parser wraps around a function need not be shown.
    if not after.text.startswith("module"):
        printed = re.sub(r"(?ms)^module \{\n(.*)^\}", r"\1", printed)
    assert_shows(after.text, printed)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks("python", [page])], ids=lambda p: p.name)
def test_python(page: Path, scratch: Path) -> None:
    if page.name == "pytorch.md" and not find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    # Blank lines in front give a traceback the page's line numbers.
    sources = ["\n" * block.line + block.text for block in blocks("python", [page])]
    script = "\n".join(f"exec(compile({source!r}, {str(page)!r}, 'exec'))" for source in sources)
    printed = printed_by([sys.executable, "-"], scratch, script)
    assert_shows("...".join(["", *(block.text for block in blocks("output", [page])), ""]), printed)


@pytest.mark.parametrize(
    ("page", "module"), [("command-line.md", command), ("iree-compile.md", compile_command)]
)
def test_every_flag_is_described(page: str, module: object) -> None:
    manual = (ROOT / "docs" / page).read_text(encoding="utf-8")
    flags = {flag for parameter in module.command.params for flag in parameter.opts if flag.startswith("-")}
    assert flags <= set(re.findall(r"`(-[a-z-]+)", manual))
