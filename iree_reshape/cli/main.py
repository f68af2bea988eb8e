"""The process: signals, start-up and exit."""

import gc
import signal
import sys
from typing import NoReturn

# Nearly all that a run allocates lives to its end, so frequent collections find nothing.
_ALLOCATIONS_PER_COLLECTION = 1_000_000


def main() -> NoReturn:
    # Ctrl-C and a closed pipe end the process at once and in silence, also inside native code.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)

    from iree_reshape.cli.command import run_command

    sys.exit(run_command(sys.argv[1:]))


class _Stopped(BaseException):
    """Its argument is the number of the signal."""


def _stop(number: int, _frame: object) -> NoReturn:
    raise _Stopped(number)


def main_compile() -> NoReturn:
    # A build has child processes and large temporary files, which a signal must not leave behind.
    for number in (n for n in signal.Signals if n.name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        from iree_reshape.cli.compile_command import run_command

        sys.exit(run_command(sys.argv[1:]))
    except _Stopped as stopped:
        sys.exit(128 + stopped.args[0])
