"""--graph: draws dataflow with Graphviz."""

import re
import textwrap
from collections.abc import Sequence

import graphviz

from iree_reshape.reporting.dataflow import Box, Drawing
from iree_reshape.reporting.units import in_bytes, in_milliseconds
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import UsageError
from iree_reshape.support.files import writing

# On each side. Beyond it Graphviz takes minutes, and a model's layers repeat anyway.
MAX_NODES = 1000

_FONT = {"fontname": "Helvetica,Arial,sans-serif"}
_STYLES = {
    "input": {"shape": "plain", "style": "", "fontcolor": "#555555"},
    "op": {"fillcolor": "#e8eef7", "color": "#7d92b3"},
    "reshape": {"fillcolor": "#fff1c2", "color": "#c9a227"},
    "stuck": {"fillcolor": "#ffdcd7", "color": "#c0392b", "penwidth": "2"},
}
_CENTRE = {"color": "black", "penwidth": "3"}


def write_graph(path: str, before: Sequence[Drawing], after: Sequence[Drawing]) -> list[Diagnostic]:
    """Returns its warnings."""
    graph = graphviz.Digraph(
        "dataflow",
        graph_attr={**_FONT, "ranksep": "0.25", "nodesep": "0.3"},
        node_attr={**_FONT, "shape": "box", "style": "filled,rounded", "fontsize": "11", "height": "0.3"},
        edge_attr={**_FONT, "fontsize": "10", "color": "#777777", "arrowsize": "0.7"},
    )
    for side, flows in ("before", before), ("after", after):
        with graph.subgraph(name=f"cluster_{side}") as cluster:
            cluster.attr(label=side, fontsize="16", color="#999999")
            _draw_side(cluster, side, flows)
    picture = _render(graph) if path.endswith(".svg") else graph.source.encode()
    with writing(path) as file:
        file.write(picture)
    most = max(sum(len(flow.nodes) for flow in flows) for flows in (before, after))
    message = f"the graph shows the first {MAX_NODES} of {most} nodes; pick a part with --around"
    return [Diagnostic("warning", message)] if most > MAX_NODES else []


def _draw_side(graph: graphviz.Digraph, side: str, flows: Sequence[Drawing]) -> None:
    room = MAX_NODES
    largest = max((x.time.share for flow in flows for x in flow.nodes if x.time), default=0) or 1
    for number, flow in enumerate(flows):
        nodes, prefix = flow.nodes[:room], f"{side}_{number}"
        room -= len(nodes)
        with graph.subgraph(name=f"cluster_{prefix}") as cluster:
            cut = f" (the first {len(nodes)} of {len(flow.nodes)} nodes)" * (len(nodes) < len(flow.nodes))
            cluster.attr(label=_plain(f"@{flow.function}{cut}"), fontsize="12", color="#dddddd")
            for index, node in enumerate(nodes):
                style = _STYLES["stuck" if node.remark else node.kind]
                if node.time:
                    style = style | {"fillcolor": f"0.07 {0.1 + 0.9 * node.time.share / largest:.2f} 1"}
                cluster.node(
                    f"{prefix}_{index}", _label(node), style | _CENTRE if index in flow.centre else style
                )
            for producer, consumer, shape in flow.edges:
                if max(producer, consumer) < len(nodes):
                    cluster.edge(f"{prefix}_{producer}", f"{prefix}_{consumer}", _plain(f" {shape}"))


def _label(node: Box) -> str:
    lines = [node.title, node.detail]
    if node.time:
        lines.append(f"{in_milliseconds(node.time.seconds)} ms, {node.time.share:.1%}")
    if remark := node.remark:
        verdict = re.sub(r" at .*[/\\]", " at ", remark.verdict.removeprefix("is "))
        lines += [f"{verdict}:", *textwrap.wrap(remark.reason, 40), remark.remedy]
        lines += [f"moves {in_bytes(remark.bytes_moved)}"] if remark.bytes_moved else []
    return _plain(*filter(None, lines))


def _plain(*lines: str) -> str:
    """A label in which nothing from the IR can act as an escape, an entity or HTML."""
    printable = ("".join(char if char.isprintable() else " " for char in line) for line in lines)
    return graphviz.nohtml("\\n".join(graphviz.escape(line.replace("&", "&amp;")) for line in printable))


def _render(graph: graphviz.Digraph) -> bytes:
    try:
        return graph.pipe(format="svg", quiet=True)
    except graphviz.ExecutableNotFound:
        raise UsageError(
            "an .svg graph needs Graphviz's 'dot' program; install it, or write a .dot file"
        ) from None
    except graphviz.CalledProcessError as error:
        raise UsageError(f"Graphviz could not draw the graph: {error.stderr.decode().strip()}") from error
