"""Between MLIR and the planner: reads a block into a graph, and writes the edited graph back."""
