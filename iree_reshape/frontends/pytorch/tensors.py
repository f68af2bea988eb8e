"""Converts between PyTorch's tensors and NumPy's arrays, without a copy."""

import ml_dtypes  # noqa: F401 (it teaches NumPy the names of bfloat16 and the like)
import numpy as np
import torch


def numpy_dtype(dtype: torch.dtype) -> np.dtype:
    return np.dtype(str(dtype).removeprefix("torch."))


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    """Through bytes, since `Tensor.numpy` knows no bfloat16."""
    flat = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous().reshape(-1)
    data = flat.as_strided(flat.shape, (1,)).view(torch.uint8).numpy()
    return data.view(numpy_dtype(tensor.dtype)).reshape(tensor.shape)


def to_torch(array: np.ndarray) -> torch.Tensor:
    dtype = getattr(torch, array.dtype.name)
    if not array.size:
        return torch.empty(array.shape, dtype=dtype)
    data = np.require(array, requirements=["C", "W"]).reshape(-1).view(np.uint8)
    return torch.from_numpy(data).view(dtype).reshape(array.shape)
