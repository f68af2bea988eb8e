"""--compare: runs a model as built with and without the tool."""
