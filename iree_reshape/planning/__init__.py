"""The rewrites. Each reads a graph, asks `targets` what pays, and changes the graph through `core.edits`."""
