"""Finds and loads users' code. A plugin registers its passes, policies and ops when it is imported."""

import importlib.metadata
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from iree_reshape.support.errors import UsageError

ENTRY_POINT_GROUP = "iree_reshape.plugins"


@dataclass(frozen=True)
class Plugin:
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
    entry_points = importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)
    paths = dict.fromkeys(Path(file).resolve() for file in files)
    return [
        *(Plugin(point.name, partial(_run_entry_point, point)) for point in entry_points),
        *(Plugin(str(path), partial(_run_file, path, number)) for number, path in enumerate(paths)),
    ]


def _run_entry_point(point: importlib.metadata.EntryPoint) -> None:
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
