"""Generated groups of ops, and the means to test the kernels that are written for them."""
