"""Lays tensors out for the CPU: packed contractions, decomposed attention, channels-last convolutions."""
