"""How a run tells its caller what is going on."""

from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic


class Listener:
    """Ignores everything. A subclass shows or keeps what it needs."""

    def progress(self, activity: str) -> None:
        """Replaces the last activity. An empty one ends it."""

    def diagnostic(self, diagnostic: Diagnostic, source: Source | None = None) -> None:
        """`source` is the input that its position may speak of."""

    def text(self, text: str) -> None:
        """A table, a verdict or a dump that an option asked for, or what iree-compile printed."""
