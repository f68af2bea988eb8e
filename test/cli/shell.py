"""Runs the installed command as a user does."""

import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPTS = Path(sysconfig.get_path("scripts"))
COMMAND = SCRIPTS / "iree-reshape-opt"
PLUGIN = f"--load-plugin={Path(__file__).with_name('faulty_passes.py')}"
BUBBLE = "--pass=bubble-up-expand"
SPLIT_HEADS = ROOT / "examples/split_heads.mlir"
ROW_SUMS = ROOT / "examples/row_sums.mlir"
MODELS = ROOT / "test/data/models"


@dataclass(frozen=True)
class Run:
    code: int
    out: bytes
    err: str


def opt(*words: object, stdin: bytes = b"", env: dict[str, str] | None = None) -> Run:
    done = subprocess.run([COMMAND, *map(str, words)], input=stdin, capture_output=True, env=env)
    return Run(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def output_of(*words: object, stdin: bytes = b"") -> bytes:
    run = opt(*words, stdin=stdin)
    assert (run.code, run.err) == (0, "")
    return run.out


def error_of(*words: object, env: dict[str, str] | None = None) -> str:
    """Stderr of a run that must fail with one error, and leave `-o` and its folder as they were."""
    kept = write("kept.mlir", "precious")
    files = set(Path().iterdir())
    run = opt("-o", kept, *words, env=env)
    assert (run.code, run.out) == (1, b"")
    assert run.err.count("error:") == 1, run.err
    assert "Traceback" not in run.err
    assert kept.read_text() == "precious"
    assert set(Path().iterdir()) == files
    return run.err


def write(name: str, content: str | bytes) -> Path:
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
