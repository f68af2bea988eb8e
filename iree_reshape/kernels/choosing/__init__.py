"""Lists the schedules that fit a group, and picks the cheapest."""
