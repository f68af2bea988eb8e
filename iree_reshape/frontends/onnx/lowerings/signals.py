"""Fourier transforms, as matmuls; and the few ops that go to IREE as they are."""

import math
from typing import Any

import numpy as np

from iree_reshape.frontends.onnx.graph import (
    Unsupported,
    Value,
    arange,
    constant,
    emit,
    lowers,
    op,
    stated_shape,
)
from iree_reshape.frontends.onnx.lowerings.element_types import widened
from iree_reshape.frontends.onnx.lowerings.shapes import move_axis


@lowers("DFT")
@widened
def dft(
    x: Value,
    dft_length: Value | None = None,
    axis: Value | None = None,
    *,
    inverse: int = 0,
    onesided: int = 0,
) -> Value:
    """The last dim holds the real part, and perhaps the imaginary one."""
    along = x.axis(axis.reshape().known("its axis") if axis else -2)
    x, is_real_result = move_axis(x, along, -2), inverse and onesided
    length = (
        dft_length.to(np.int64).reshape()
        if dft_length
        else 2 * (x.size(-2) - 1)
        if is_real_result
        else x.size(-2)
    )
    half = length / 2 + 1
    x = x.slice(-2, 0, half if is_real_result else length)
    sources, targets = arange(x.size(-2)).along(0, 2), arange(half if onesided and not inverse else length)
    angles = (
        (sources * targets % length).to(x.dtype)
        * (2 * math.pi if inverse else -2 * math.pi)
        / length.to(x.dtype)
    )
    cosines, sines = op.Cos(angles), op.Sin(angles)
    if is_real_result:
        # All frequencies but the first and the highest stand for their mirror images too.
        counts = op.Where(op.Equal(2 * sources % length, 0), 1, constant(2, x.dtype))
        cosines, sines = cosines * counts, sines * counts
    real, imaginary = x.at(0, -1) @ cosines, x.at(0, -1) @ sines
    if x.static_size(-1) == 2:
        real, imaginary = real - x.at(1, -1) @ sines, imaginary + x.at(1, -1) @ cosines
    y = op.Concat(
        *(op.Unsqueeze(part, [-1]) for part in [real, imaginary][: 1 if is_real_result else 2]), axis=-1
    )
    return move_axis(y / length.to(x.dtype) if inverse else y, -2, along)


@lowers("STFT")
def stft(
    x: Value,
    frame_step: Value,
    window: Value | None = None,
    frame_length: Value | None = None,
    *,
    onesided: int = 1,
) -> Value:
    x, step = op.Unsqueeze(x, range(x.rank, 3)), frame_step.to(np.int64).reshape()
    length = window.size(0) if window else frame_length.to(np.int64).reshape() if frame_length else x.size(1)
    frames = x.at((arange((x.size(1) - length) / step + 1) * step).along(0, 2) + arange(length), 1)
    return op.DFT(frames * window.along(0, 2) if window else frames, onesided=onesided)


@lowers("MelWeightMatrix")
def mel_weight_matrix(*inputs: Value, output_datatype: int = 1) -> Value:
    is_known = all(x.value is not None for x in inputs[:2])
    shape = None if is_known else stated_shape("its sizes must be constant")
    return emit("MelWeightMatrix", *inputs, result_shape=shape, output_datatype=output_datatype)


@lowers("TfIdfVectorizer")
def tf_idf_vectorizer(x: Value, *, pool_int64s: list[int], **attributes: Any) -> Value:
    if not x.is_static:
        raise Unsupported("its input must have a static shape")
    return emit("TfIdfVectorizer", x, pool_int64s=pool_int64s, **attributes)


@lowers("Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def random(op_type: str, *inputs: Value, seed: float | None = None, **attributes: Any) -> Value:
    if seed is not None:
        raise Unsupported("IREE's random numbers take no seed")
    return emit(op_type, *inputs, **attributes)
