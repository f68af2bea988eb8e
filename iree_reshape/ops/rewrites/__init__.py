"""The rewrites that have no loops to plan with, and work on the IR of a whole module."""
