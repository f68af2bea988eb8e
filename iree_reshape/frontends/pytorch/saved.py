"""A program that `torch.export.save` wrote."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from iree_reshape.frontends.pytorch.tensors import to_numpy, to_torch
from iree_reshape.support.errors import InputError


def load_program(path: str) -> ExportedProgram:
    # It logs a traceback before it raises an error.
    logger = logging.getLogger("torch.export")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with open(path, "rb") as file:
            return torch.export.load(file)
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from None
    except Exception as error:
        raise InputError(
            f"'{path}' is cut short, or no program that PyTorch {torch.__version__} reads"
        ) from error
    finally:
        logger.disabled = was_disabled


def program_runner(program: ExportedProgram) -> Callable[[Sequence[np.ndarray]], list[np.ndarray]]:
    """Gives PyTorch's own results, for the inputs and outputs of the compiled model."""
    module = program.module()

    def run(inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        arrays, leaves = iter(inputs), []
        for spec in program.graph_signature.input_specs:
            if spec.kind.name == "USER_INPUT":
                leaves.append(
                    spec.arg.value if hasattr(spec.arg, "value") else to_torch(np.array(next(arrays)))
                )
        positional, named = pytree.tree_unflatten(leaves, program.call_spec.in_spec)
        with torch.no_grad():
            results = pytree.tree_leaves(module(*positional, **named))
        return [to_numpy(result) for result in results if isinstance(result, torch.Tensor)]

    return run
