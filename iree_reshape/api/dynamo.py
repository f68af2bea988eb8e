"""The back end of `torch.compile(module, backend="iree_reshape")`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.fx import GraphModule

from iree_reshape.api.building import compile
from iree_reshape.frontends.pytorch.decompositions import decompositions
from iree_reshape.frontends.pytorch.traced import TracedGraph
from iree_reshape.support.errors import UsageError, did_you_mean

_OPTIONS = ("cache", "flags", "threads")
Function = Callable[..., Sequence[Any]]


def backend(
    graph: GraphModule, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None, **_: Any
) -> Function:
    """The weights are inputs of each call, so the module's may change. `options` are those of `compile`."""
    for name in (name for name in options or {} if name not in _OPTIONS):
        raise UsageError(f"unknown option '{name}'; {did_you_mean(name, _OPTIONS)}")
    # It takes care of inputs that are updated in place, and of results that are views.
    trace = aot_autograd(fw_compiler=partial(_build, options or {}), decompositions=decompositions())
    with torch.no_grad():
        forward = trace(graph, example_inputs)

    def call(*inputs: Any) -> Sequence[Any]:
        if torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in inputs):
            return _WithoutBackward.apply(forward, *inputs)
        return forward(*inputs)

    return call


def _build(options: Mapping[str, Any], graph: GraphModule, _example_inputs: Sequence[Any]) -> Function:
    traced = TracedGraph(graph)
    if not traced.outputs:
        return make_boxed_func(graph.forward)
    return make_boxed_func(partial(traced.call, compile(traced, **options)))


class _WithoutBackward(torch.autograd.Function):
    """Results that had no gradient would leave a part of the model untrained, in silence."""

    @staticmethod
    def forward(_context: Any, function: Function, *inputs: Any) -> tuple[Any, ...]:
        return tuple(function(*inputs))

    @staticmethod
    def backward(_context: Any, *_gradients: Any) -> Any:
        raise UsageError("the back end iree_reshape is for inference, and computes no gradients")
