"""What has to be known about the flags of iree-compile, to run it in several steps."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from iree_reshape.compiling.compiler import flags_with_values
from iree_reshape.support.errors import UsageError, did_you_mean

PHASES = (
    "start", "input", "abi", "preprocessing", "global-optimization", "dispatch-creation", "flow", "stream",
    "executable-sources", "executable-configurations", "executable-targets", "hal", "vm", "end",
)  # fmt: skip
# The first sees slices and transposes before IREE fuses them into other ops. The second knows the target.
_PHASES_TO_OPTIMIZE = ("input", "global-optimization")

_IMPORTS = ("iree-parameter-import", "iree-opt-import-parameters")
_EXPORTS = ("iree-parameter-export", "iree-opt-export-parameters")
_NAMES_AN_OUTPUT = re.compile(r"export(-parameters)?$|output-(path|file)$")
_WRITES_ON_THE_SIDE = re.compile(r"dump|print-|splat(-parameters)?$|listing|reproducer|timing|statistics")


@dataclass(frozen=True)
class Flags:
    words: tuple[str, ...]
    """Each is `--name` or `--name=value`."""

    def value(self, name: str, default: str = "") -> str:
        return [default, *self._values([name])][-1]

    def is_on(self, name: str, default: bool = False) -> bool:
        return self.value(name, str(default)).lower() not in ("false", "0")

    @property
    def names(self) -> list[str]:
        return list(map(_name, self.words))

    def after(self, defaults: Iterable[str]) -> "Flags":
        """With those of `defaults` that these do not set."""
        return Flags((*(word for word in defaults if _name(word) not in self.names), *self.words))

    def without(self, *names: str) -> "Flags":
        return Flags(tuple(word for word in self.words if _name(word) not in names))

    @property
    def phases(self) -> tuple[str, str]:
        """The last that the input has been through, and the last to run."""
        ends = self.value("compile-from", PHASES[0]), self.value("compile-to", PHASES[-1])
        for phase in ends:
            if phase not in PHASES:
                raise UsageError(f"iree-compile has no phase '{phase}'; {did_you_mean(phase, PHASES)}")
        if PHASES.index(ends[0]) >= PHASES.index(ends[1]) and "start" not in ends:
            raise UsageError(f"--compile-from={ends[0]} must come before --compile-to={ends[1]}")
        return ends

    @property
    def phases_to_optimize(self) -> list[str]:
        if self.value("compile-mode", "std") != "std" or self.is_on("split-input-file"):
            return []
        first, last = map(PHASES.index, self.phases)
        phases = [phase for phase in _PHASES_TO_OPTIMIZE if first <= PHASES.index(phase) <= last]
        # IREE exports the weights that it has hoisted, and hoists none whose transpose was folded before.
        return phases[-1:] if any(self._values(_EXPORTS)) else phases

    @property
    def builds_module(self) -> bool:
        """One that the runtime can load, and that a terminal can't show."""
        return self.phases[1] == "end" and self.value("output-format", "vm-bytecode") == "vm-bytecode"

    @property
    def parameter_files(self) -> list[str]:
        """Those that the compiler reads or writes, each as `[SCOPE=]FILE`."""
        # IREE writes no file if there is nothing to export.
        return [x for x in self._values([*_IMPORTS, *_EXPORTS]) if Path(x.rpartition("=")[2]).exists()]

    @property
    def touch_files(self) -> bool:
        """Whether a build with these reads or writes more than its input and its output."""
        reads = any(os.path.isfile(word.rpartition("=")[2].partition("@")[0]) for word in self.words)
        return reads or self.for_second_build(Path("elsewhere")) != self

    def between(self, first: str, last: str, to_bytecode: bool = False) -> list[str]:
        """For one step of a build."""
        others = self.without("compile-from", "compile-to")
        if to_bytecode:
            others = Flags(
                (*others.without("output-format", "emit-mlir-bytecode").words, "--emit-mlir-bytecode")
            )
        return [*others.words, f"--compile-from={first}", f"--compile-to={last}"]

    def for_second_build(self, folder: Path) -> "Flags":
        """Flags that overwrite none of the files that these write."""
        words = []
        for word in self.words:
            if _NAMES_AN_OUTPUT.search(_name(word)):
                flag, _, file = word.rpartition("=")
                words.append(f"{flag}={folder / f'alone-{Path(file).name}'}")
            elif not _WRITES_ON_THE_SIDE.search(_name(word)):
                words.append(word)
        return Flags(tuple(words))

    def _values(self, names: Collection[str]) -> Iterator[str]:
        return (word.partition("=")[2] for word in self.words if _name(word) in names)


def _name(word: str) -> str:
    return word.lstrip("-").partition("=")[0]


def expand_response_file(word: str, enclosing: tuple[str, ...] = ()) -> list[str]:
    """As for any LLVM tool, `@FILE` stands for the words in that file, which may name other files."""
    if (file := os.path.realpath(word[1:])) in enclosing:
        raise UsageError(f"the flags in '{word[1:]}' include that file itself")
    try:
        words = shlex.split(Path(word[1:]).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the flags in '{word[1:]}': {error}") from None
    expanded: list[str] = []
    for previous, each in pairwise(["", *words]):
        is_file = each.startswith("@") and previous.lstrip("-") != "input"  # That one takes @ARRAY.npy.
        expanded += expand_response_file(each, (*enclosing, file)) if is_file else [each]
    return expanded


def split_inputs(words: Iterable[str]) -> tuple[list[str], Flags]:
    """The input files among the words of an iree-compile command, and its flags."""
    inputs: list[str] = []
    flags: list[str] = []
    previous = ""
    for word in words:
        if word.startswith("-") and word != "-" and previous != "--":
            flags += [word] * (word != "--")
        elif previous.startswith("-") and "=" not in previous and _name(previous) in flags_with_values():
            flags[-1] += f"={word}"
        else:
            inputs.append(word)
        previous = word
    return inputs, Flags(tuple(flags))
