"""Creates ops."""
