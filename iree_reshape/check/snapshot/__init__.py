"""A module as plain data, which the evaluator and the prover both read."""
