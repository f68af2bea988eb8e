"""The runtimes that say what a model's own file computes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from iree_reshape.frontends.imported import TensorInfo
from iree_reshape.running.module import HostTensor, Value


class SourceCall(NamedTuple):
    file: Path
    arguments: Sequence[np.ndarray]
    threads: int

    @property
    def runtime(self) -> str:
        return "PyTorch" if self.file.suffix.lower() == ".pt2" else "onnxruntime"

    def load(self) -> tuple[Callable[[], Any], Callable[[Any], dict[str, Any]]]:
        run = self._pytorch() if self.runtime == "PyTorch" else self._onnxruntime()
        return run, lambda results: {f"result {number}": x for number, x in enumerate(results)}

    def _pytorch(self) -> Callable[[], Any]:
        import torch

        from iree_reshape.frontends.pytorch.saved import load_program, program_runner

        torch.set_num_threads(self.threads)
        return partial(program_runner(load_program(str(self.file))), self.arguments)

    def _onnxruntime(self) -> Callable[[], Any]:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self.threads, 4
        # Or else its sums of u8 x i8 saturate without VNNI, and its idle threads slow the modules.
        options.add_session_config_entry("session.x64quantprecision", "1")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(self.file, options, providers=["CPUExecutionProvider"])
        feed = {x.name: array for x, array in zip(session.get_inputs(), self.arguments, strict=True)}
        return partial(session.run, None, feed)


def source_argument(value: Value, info: TensorInfo, is_unused: bool) -> np.ndarray:
    if is_unused:
        return np.zeros([size if isinstance(size, int) else 1 for size in info.shape], info.dtype)
    if isinstance(value, HostTensor):
        return value.data.view(info.dtype).reshape(value.shape)
    return np.asarray(value, info.dtype)
