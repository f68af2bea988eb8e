"""Finds passes by name, and reads `name{option=value ...}`."""

import dataclasses
import importlib
import re
from typing import Any, TypeVar

from iree_reshape.driver.iree_passes import counterpart_advice
from iree_reshape.passes.base import Pass
from iree_reshape.support.booleans import BOOLEANS
from iree_reshape.support.errors import UsageError, did_you_mean

# The module of each built-in pass, imported on first use. Its class is the name in CamelCase.
_BUILT_IN = {
    "optimize": "optimize",
    "bubble-up-expand": "bubble_up_expand",
    "bubble-up-slices": "bubble_up_slices",
    "sink-reshapes": "sink_reshapes",
    "collapse-dims": "collapse_dims",
    "fold-unit-dims": "fold_unit_dims",
    "fold-transposes": "fold_transposes",
    "canonicalize-reshapes": "canonicalize_reshapes",
    "pack-contractions": "pack_contractions",
    "decompose-attention": "decompose_attention",
    "layout-convolutions": "layout_convolutions",
    "generate-kernels": "generate_kernels",
    "guard-buffers": "guard_buffers",
    "infer-contraction-dims": "infer_contraction_dims",
    "cse": "native",
    "canonicalize": "native",
}
_registered: dict[str, type[Pass]] = {}

_NAME = r"[\w.-]+"
_SPEC = re.compile(rf"\s*({_NAME})\s*(?:\{{([^{{}}]*)\}})?\s*")

PassClass = TypeVar("PassClass", bound=type[Pass])


def register_pass(cls: PassClass) -> PassClass:
    """A class decorator that makes a pass known by its `name`."""
    name = getattr(cls, "name", "")
    if not (isinstance(cls, type) and issubclass(cls, Pass) and re.fullmatch(_NAME, name)):
        raise UsageError(f"{cls!r} must be a subclass of Pass with a name such as 'my-pass'")
    if name in pass_names():
        raise UsageError(f"there is already a pass named '{name}'")
    if any(isinstance(member, dataclasses.Field) for member in vars(cls).values()):
        raise UsageError(f"pass '{name}' has options, so it needs @dataclass(frozen=True)")
    _registered[name] = cls
    return cls


def pass_names() -> list[str]:
    return [*_BUILT_IN, *_registered]


def find_pass(name: str) -> type[Pass]:
    if name in _registered:
        return _registered[name]
    if name not in _BUILT_IN:
        advice = counterpart_advice(name) or did_you_mean(name, pass_names())
        raise UsageError(f"unknown pass '{name}'; {advice}")
    module = importlib.import_module(f"iree_reshape.passes.{_BUILT_IN[name]}")
    return getattr(module, name.title().replace("-", ""))


def options_of(cls: type[Pass]) -> dict[str, dataclasses.Field[Any]]:
    """A pass's fields, by their spelling on the command line."""
    return {field.name.replace("_", "-"): field for field in dataclasses.fields(cls)}


def parse_pass(spec: str) -> Pass:
    """Builds the pass that `spec` names, such as `bubble-up-expand{multi-use reductions=true}`."""
    match = _SPEC.fullmatch(spec)
    if not match:
        raise UsageError(
            f"cannot read the pass '{spec}'; give one pass at a time, as NAME or 'NAME{{OPTION=VALUE ...}}'"
        )
    cls = find_pass(match[1])
    options = options_of(cls)
    values = {}
    for setting in (match[2] or "").replace(",", " ").split():
        key, equals, text = setting.partition("=")
        if key not in options:
            raise UsageError(f"unknown option '{key}' of pass '{cls.name}'; {did_you_mean(key, options)}")
        subject = f"option '{key}' of pass '{cls.name}'"
        values[options[key].name] = _parse_value(subject, options[key].default, text if equals else None)
    try:
        return cls(**values)
    except ValueError as error:
        raise UsageError(f"pass '{cls.name}': {error}") from error


def _parse_value(subject: str, default: object, text: str | None) -> bool | int | str:
    if isinstance(default, bool):
        value = True if text is None else BOOLEANS.get(text.lower())
        if value is None:
            raise UsageError(f"{subject} takes true or false, not '{text}'")
        return value
    if text is None:
        raise UsageError(f"{subject} needs a value")
    if not isinstance(default, int):
        return text
    try:
        return int(text)
    except ValueError:
        raise UsageError(f"{subject} takes an integer, not '{text}'") from None


def format_value(value: object) -> str:
    """An option's value as the command line spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
