"""All that we know about particular ops. No other package of the rewriting code names one."""

from iree_reshape.ops import families

__all__ = ["families"]
