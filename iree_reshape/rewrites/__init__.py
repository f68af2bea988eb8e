"""Rewrites that look at what ops compute: transposes, joins and epilogues. The passes run them."""
