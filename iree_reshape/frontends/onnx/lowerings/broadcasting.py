"""ONNX broadcasts a dynamic size that turns out to be 1. IREE takes it to be the other size, unchecked."""

from collections.abc import Sequence

from iree_reshape.frontends.onnx.graph import Scalar, Unsupported, Value, add_node, arange, op, site
from iree_reshape.frontends.onnx.sizes import Dim


def broadcast(tensors: Sequence[Value], skip_last: int = 0) -> tuple[list[Value], list[Dim]]:
    """Tensors in which only static sizes of 1 are left to broadcast, and the shape that they make."""
    tensors, shape = list(tensors), list[Dim]()
    for axis in range(-max(x.rank for x in tensors), -skip_last):
        involved = [i for i, x in enumerate(tensors) if x.rank >= -axis and x.shape[axis] != 1]
        sizes = [tensors[i].shape[axis] for i in involved]
        if len({size for size in sizes if isinstance(size, int)}) > 1:
            raise Unsupported(f"the sizes {sizes} of its inputs do not broadcast")
        if len(set(sizes)) > 1:
            matched = _match([tensors[i] for i in involved], axis)
            for i, tensor in zip(involved, matched, strict=True):
                tensors[i] = tensor
            sizes = [tensor.shape[axis] for tensor in matched]
        shape.append(next((size for size in sizes if isinstance(size, int)), sizes[0]) if sizes else 1)
    return tensors, shape


def _match(tensors: list[Value], axis: int) -> list[Value]:
    """Stretching costs a gather, which would keep a layer's ops apart. So activations are only checked."""
    most = max(map(_long_dims, tensors))
    is_tie = sum(_long_dims(x) == most for x in tensors) > 1

    def may_stretch(x: Value) -> bool:
        is_callers = x.shape[axis] in site.get().input_sizes and (is_tie or x.rank < 3)
        return not isinstance(x.shape[axis], int) and (_long_dims(x) < most or not x.is_float or is_callers)

    if fixed := [x for x in tensors if not may_stretch(x)]:
        full = fixed[0]
    else:
        count = tensors[0].size(axis)
        for other in tensors[1:]:
            count = op.Where(op.Equal(count, 1), other.size(axis), count)
        full = arange(count).along(axis, -axis)
    return [x if x.shape[axis] == full.shape[axis] else _fit(x, full, axis, may_stretch(x)) for x in tensors]


def _long_dims(x: Value) -> int:
    return sum(dim != 1 for dim in x.shape)


def _fit(x: Value, full: Value, axis: int, stretches: bool) -> Value:
    size, wanted = Scalar.size_of(x, axis), Scalar.size_of(full, axis)
    fits = Scalar.from_op("eq.int", bool, size, wanted)
    if stretches:
        fits = Scalar.from_op("__or__.bool", bool, fits, Scalar.from_op("eq.int", bool, size, Scalar.of(1)))
    fault = "do not broadcast" if stretches else "must be equal"
    message = f"{site.get().label}: the sizes of its inputs along dim {axis} {fault}"
    add_node("torch.runtime.assert", [fits], [], message=message)
    return x.at(op.Min(arange(full.size(axis)), x.size(axis) - 1), axis) if stretches else x
