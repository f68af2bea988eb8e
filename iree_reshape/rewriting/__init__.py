"""Takes one module through the passes, with the checks and the reports that are asked for."""
