"""Prints what the installed IREE does with each reproducer, or with those named, to fill in the index.

PYTHONPATH=test:tools python3 -m iree_faults [NAME]...
"""

import re
import sys

import pytest
from programs.toolchain import BuildError

from iree_faults.index import FAULTS
from iree_faults.reproducers import RELEASE


def outcome(fault):
    try:
        fault.reproduce()
    except BuildError as error:
        return "seen" if re.search(fault.symptom, str(error)) else f"another failure: {error}"
    except pytest.skip.Exception as reason:
        return f"not tried: {reason}"
    return "right"


for fault in FAULTS:
    if fault.name in sys.argv or not sys.argv[1:]:
        print(RELEASE, fault.name, outcome(fault), flush=True)
