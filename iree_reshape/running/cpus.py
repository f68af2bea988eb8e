"""Whether this machine's CPU can run a module. IREE's runtime does not look, and the process would die."""

import re
import signal
import subprocess
from collections.abc import Sequence

from iree_reshape.compiling.manifest import Manifest, Port
from iree_reshape.compiling.targets import host_features
from iree_reshape.running.module import runtime_tool
from iree_reshape.support.elements import ELEMENTS
from iree_reshape.support.errors import InputError

# Those that a compiler uses by itself. A virtual machine may hide others, such as mwaitx, of the same CPU.
_USED_IN_CODE = re.compile(
    r"amx|avx|ss+e|fma|f16c|bmi|lzcnt|popcnt|movbe|gfni|xop|tbm|egpr|ndd|sve|sme|dotprod|i8mm|bf16|\w*fp16"
)
_TRIAL_SIZE = 16
_MLIR_NAMES = {names.numpy: name for name, names in ELEMENTS.items()}
_FEATURES_LISTED = 4
ADVICE = "build it again for this one"


def check_cpu(path: str, manifest: Manifest, function: str, parameters: Sequence[str]) -> None:
    if manifest.cpu_features is None:
        _try_in_another_process(path, function, manifest.functions[function].inputs, parameters)
    elif lacking := lacking_features(manifest.cpu_features):
        raise InputError(f"'{path}' was built for another CPU, which has {lacking}; {ADVICE}")


def lacking_features(features: Sequence[str]) -> str:
    """The first few of those that this machine does not have."""
    lacking = sorted(set(filter(_USED_IN_CODE.match, features)) - set(host_features()))
    return ", ".join(lacking[:_FEATURES_LISTED] + ["..."] * (len(lacking) > _FEATURES_LISTED))


def _try_in_another_process(
    path: str, function: str, inputs: Sequence[Port], parameters: Sequence[str]
) -> None:
    words = [f"--module={path}", f"--function={function}", "--device=local-sync", "--output="]
    words += [*(f"--parameters={spec}" for spec in parameters), *(f"--input={_zeros(x)}" for x in inputs)]
    code = subprocess.run([runtime_tool("iree-run-module"), *words], capture_output=True).returncode
    if code == -signal.SIGILL:
        raise InputError(
            f"'{path}' was built for another CPU, with instructions that this one lacks; {ADVICE}"
        )


def _zeros(port: Port) -> str:
    sizes = (str(size if isinstance(size, int) else _TRIAL_SIZE) for size in port.shape)
    return "0" if port.is_number else "x".join([*sizes, _MLIR_NAMES.get(port.dtype, "i8")]) + "=0"
