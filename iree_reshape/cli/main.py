"""The process: signals, start-up and exit."""

import gc
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Ctrl-C and a closed pipe end the process at once and in silence, also inside native code.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Nearly all that a run allocates lives to its end, so frequent collections find nothing.
    gc.set_threshold(1_000_000)

    from iree_reshape.cli.command import run_command

    sys.exit(run_command(sys.argv[1:]))
