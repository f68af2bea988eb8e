"""What we know about IREE, each fact stated once: what it fuses, and what each back end compiles."""
