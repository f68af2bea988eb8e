"""Types for the part of the bindings that we use. Only type checkers import these, through bindings.py.

Add a member only if every supported IREE release has it; test/test_stubs.py checks the installed one.
"""
