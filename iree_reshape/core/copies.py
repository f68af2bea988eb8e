"""Folds a node that only copies, transposed or broadcast, into its neighbours' maps."""

from iree_reshape.core.graph import Node, Port


def read_through(copy: Node, port: Port) -> None:
    """Makes `port`, which reads `copy` as it is, read what `copy` reads."""
    assert port.node is not None
    before, result = copy.inputs[0], copy.results[0]
    places = [result.dims.index(loop) for loop in before.dims]
    port.dims, port.shape = tuple(port.dims[i] for i in places), before.shape
    port.redirect(before.source, before.link)
    port.node.changed = True
