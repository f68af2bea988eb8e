"""The models of race.py: ONNX files as people download or export them, with real weights if a hub has them.

Each function writes one model to the path that it is given, and returns inputs for it.
"""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from transformers import AutoModel, AutoModelForCausalLM

Arguments = Sequence[np.ndarray]
Maker = Callable[[Path], Arguments]


def floats(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def tokens(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1000, 20000, shape)


def pretrained(name: str, kind: Any = AutoModel) -> torch.nn.Module:
    return kind.from_pretrained(name, dtype=torch.float32).eval()


def untrained(config: transformers.PretrainedConfig, example: np.ndarray) -> torch.nn.Module:
    """With random weights, and batch norms fitted to them, so that activations stay near 1."""
    torch.manual_seed(0)
    model = AutoModel.from_config(config).train()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    model(torch.from_numpy(example))
    return model.eval()


def export(
    path: Path, model: torch.nn.Module, call: Callable[..., object], *arguments: np.ndarray
) -> Arguments:
    class Wrapper(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *tensors: torch.Tensor) -> object:
            return call(self.model, *tensors)

    tensors = tuple(map(torch.from_numpy, arguments))
    torch.onnx.export(Wrapper().eval(), tensors, path, external_data=False, verbose=False)
    return arguments


def hidden(model: torch.nn.Module, x: torch.Tensor) -> torch.Tensor:
    return model(x).last_hidden_state


def quantized(path: Path, make: Maker, how: str) -> Arguments:
    """By onnxruntime's own tools, at their default settings."""
    with tempfile.TemporaryDirectory() as scratch:
        original = Path(scratch, "float.onnx")
        arguments = make(original)
        if how == "int4":
            quantizer = MatMulNBitsQuantizer(str(original), block_size=32, is_symmetric=True)
            quantizer.process()
            quantizer.model.save_model_to_file(str(path))
        elif how == "dynamic int8":
            quantization.quantize_dynamic(original, path)
        else:
            names = [value.name for value in onnx.load(original).graph.input]
            feeds = iter([dict(zip(names, arguments, strict=True))])
            reader = type("Reader", (), {"get_next": lambda self: next(feeds, None)})()
            quantization.quantize_static(
                original, path, reader, per_channel=True, activation_type=quantization.QuantType.QUInt8
            )
    return arguments


def _minilm(path: Path, file: str) -> Arguments:
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx"), path)
    mask = (np.arange(100) < [[100], [71]]).astype(np.int64)
    return [tokens(2, 100) * mask, mask, np.zeros_like(mask)]


def minilm(path: Path) -> Arguments:
    """The hub's file: opset 11, dynamic batch and length, norms and GELU spelled out."""
    return _minilm(path, "model")


def whisper_tiny_encoder(path: Path) -> Arguments:
    return export(path, pretrained("openai/whisper-tiny").encoder, hidden, floats(1, 80, 3000))


def dinov2_small(path: Path) -> Arguments:
    return export(path, pretrained("facebook/dinov2-small"), hidden, floats(1, 3, 224, 224))


def resnet50(path: Path) -> Arguments:
    return export(path, pretrained("microsoft/resnet-50"), hidden, floats(1, 3, 224, 224))


def mobilenet_v2(path: Path) -> Arguments:
    image = floats(1, 3, 224, 224)
    return export(path, untrained(transformers.MobileNetV2Config(tf_padding=False), image), hidden, image)


def smollm2_decode(path: Path) -> Arguments:
    """One token, after 255 others."""

    def step(model: torch.nn.Module, token: torch.Tensor, *past: torch.Tensor) -> object:
        cache, length = transformers.DynamicCache(config=model.config), past[0].shape[2]
        for layer, keys, values in zip(cache.layers, past[::2], past[1::2], strict=True):
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys, values
        mask, position = torch.ones(1, 1, 1, length + 1, dtype=torch.bool), torch.full((1, 1), length)
        logits = model(token, position_ids=position, past_key_values=cache, attention_mask=mask).logits
        return logits, *[tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]

    model = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", AutoModelForCausalLM)
    with torch.no_grad():
        layers = model(torch.from_numpy(tokens(1, 255))).past_key_values.layers
    past = [tensor.contiguous().numpy() for layer in layers for tensor in (layer.keys, layer.values)]
    return export(path, model, step, tokens(1, 1), *past)


def minilm_int8(path: Path) -> Arguments:
    """DynamicQuantizeLinear and MatMulInteger: u8 activations, i8 weights."""
    return _minilm(path, "model_quantized")


def minilm_fp16(path: Path) -> Arguments:
    arguments = minilm(path)
    model = OnnxModel(convert_float_to_float16(onnx.load(path), keep_io_types=True))
    model.save_model_to_file(str(path))
    return arguments


def resnet50_qdq(path: Path) -> Arguments:
    """QuantizeLinear and DequantizeLinear around each op."""
    return quantized(path, resnet50, "static int8")


def smollm2_decode_int4(path: Path) -> Arguments:
    """MatMulNBits."""
    return quantized(path, smollm2_decode, "int4")


MODELS = [
    minilm, whisper_tiny_encoder, dinov2_small, resnet50, mobilenet_v2, smollm2_decode,
    minilm_int8, minilm_fp16, resnet50_qdq, smollm2_decode_int4,
]  # fmt: skip
