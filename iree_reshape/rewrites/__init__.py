"""Rewrites that replace ops with others, where changing loops is not enough."""
