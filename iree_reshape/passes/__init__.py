"""One file for each pass: its options and its policy."""
