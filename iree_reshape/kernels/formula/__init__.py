"""What a kernel computes, as plain data."""
