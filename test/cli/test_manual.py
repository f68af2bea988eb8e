"""docs/command-line.md shows what the command really prints, and names every flag."""

import re
import shlex
from pathlib import Path

import pytest
from shell import ROOT, opt

from iree_reshape.cli.command import command

MANUAL = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
SESSIONS = re.findall(r"```console\n\$ iree-reshape-opt (.*?)\n(.*?)```", MANUAL, re.DOTALL)


def without_times(text: str) -> str:
    return re.sub(r"time in ms +\d+", "time in ms", text)


@pytest.mark.parametrize(("words", "shown"), SESSIONS, ids=[words for words, _ in SESSIONS])
def test_example(words: str, shown: str) -> None:
    Path("examples").symlink_to(ROOT / "examples")
    run = opt(*shlex.split(words))
    assert (run.code, without_times(run.err)) == (0, without_times(shown))


def test_every_flag_is_described() -> None:
    flags = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")}
    assert flags <= set(re.findall(r"`(-[a-z-]+)", MANUAL))
