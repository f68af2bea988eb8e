"""Between MLIR and the planner: reads a block into a graph, and writes a plan back."""
