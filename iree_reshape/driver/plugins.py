"""Finds and loads users' code. A plugin registers its passes, policies and ops when it is imported."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from iree_reshape.support.errors import UsageError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "iree_reshape.plugins"


class Plugin(NamedTuple):
    name: str
    run: Callable[[], None]

    def load(self) -> None:
        try:
            self.run()
        except (Exception, SystemExit) as error:
            raise UsageError(f"cannot load the plugin '{self.name}': {self._describe(error)}") from error

    def _describe(self, error: BaseException) -> str:
        import traceback

        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == self.name]
        line = f"line {frames[-1].lineno}: " if frames else ""
        return f"{line}{type(error).__name__}: {error}"


def find_plugins(files: Sequence[str]) -> list[Plugin]:
    """The installed plugins, then those in `files`. A file that is named twice counts once."""
    paths = dict.fromkeys(Path(file).resolve() for file in files)
    return [
        *(Plugin(point.name, partial(_run_entry_point, point)) for point in _entry_points()),
        *(Plugin(str(path), partial(_run_file, path, number)) for number, path in enumerate(paths)),
    ]


def _entry_points() -> list["EntryPoint"]:
    """importlib.metadata takes a tenth of a small run, so it is asked only if it may find one."""
    finders = [finder for finder in sys.meta_path if hasattr(finder, "find_distributions")]
    if finders == [PathFinder] and not any(map(_may_have_entry_point, sys.path)):
        return []
    from importlib.metadata import entry_points

    return list(entry_points(group=ENTRY_POINT_GROUP))


def _may_have_entry_point(folder: str) -> bool:
    try:
        names = [
            name for name in os.listdir(folder or ".") if name.lower().endswith(("dist-info", "egg-info"))
        ]
        files = filter(os.path.isfile, (os.path.join(folder, name, "entry_points.txt") for name in names))
        return any(ENTRY_POINT_GROUP.encode() in Path(file).read_bytes() for file in files)
    except OSError:
        # It may be a zip file.
        return os.path.exists(folder)


def _run_entry_point(point: "EntryPoint") -> None:
    """`package.module` is imported; `package.module:function` is also called."""
    target = point.load()
    if point.attr:
        target()


def _run_file(path: Path, number: int) -> None:
    if path.suffix != ".py":
        raise ImportError("its name must end in .py")
    module = ModuleType(f"iree_reshape_plugin_{number}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up by name.
    # Not imported: that leaves a .pyc beside the file, which hides an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
