"""Folds a node that only copies, transposed or broadcast, into its neighbours' maps."""

from iree_reshape.core.graph import Node, Port, Tensor, readers
from iree_reshape.core.nest import Dims
from iree_reshape.core.route import reassociation


def read_through(copy: Node, port: Port) -> None:
    """Makes `port`, which reads `copy` as it is, read what `copy` reads."""
    assert port.node is not None
    before, result = copy.inputs[0], copy.results[0]
    port.dims, port.shape = tuple(port.dims[result.dims.index(loop)] for loop in before.dims), before.shape
    port.redirect(before.source, before.link)
    port.node.changed = True


def extract_before(transpose: Node, port: Port) -> None:
    """Makes a tensor.extract from `transpose`, or from an expand of it, pick from the transpose's input."""
    before, result = transpose.inputs[0], transpose.results[0]
    groups = reassociation(port.shape, result.shape)
    assert groups is not None
    port.index_order = tuple(dim for loop in before.dims for dim in groups[result.dims.index(loop)])
    port.shape = tuple(port.shape[dim] for dim in port.index_order)
    port.redirect(before.source, before.link)


def slice_before(transpose: Node, window: Node) -> None:
    """Makes a slice of `transpose` a slice of its input. The slice's readers transpose in their maps."""
    port, result = window.inputs[0], window.results[0]
    read_through(transpose, port)
    order = port.dims
    places = tuple(result.dims.index(loop) for loop in order if loop in result.dims)
    for reader in readers(result):
        assert reader.node is not None
        _permute(reader, places)
        reader.node.changed = True
    _permute(result, places)
    # A slice has no maps: its loops are the dims of its source, in their order.
    window.loops = [window.loops[loop] for loop in order]
    port.dims, result.dims = tuple(range(len(order))), tuple(map(order.index, result.dims))


def _permute(tensor: Port | Tensor, places: Dims) -> None:
    tensor.dims, tensor.shape = tuple(tensor.dims[i] for i in places), tuple(tensor.shape[i] for i in places)
