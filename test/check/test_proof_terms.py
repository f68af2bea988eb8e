"""Simplifying an index term never changes its value, and undoes a reshape without the solver."""

from itertools import product
from random import Random

import pytest

from iree_reshape.check.proof.conditions import case
from iree_reshape.check.proof.examples import Example
from iree_reshape.check.proof.indices import delinearize, floor, join_digits, linearize, mod, never_negative
from iree_reshape.check.proof.tensors import indices_of
from iree_reshape.check.proof.terms import integer, symbol, term_table, variable


@pytest.fixture(autouse=True)
def terms():
    with term_table(10**6):
        yield


def random_expression(random, leaves, divisors, depth):
    """A term, and a function that computes it in plain integers from the values of the unknowns."""
    if not depth:
        leaf = random.choice(leaves)
        return leaf, lambda at: Example(at, []).value(leaf)
    (a, f), (b, g), (c, h) = (random_expression(random, leaves, divisors, depth - 1) for _ in range(3))
    by, count = random.choice(divisors), random.choice([-3, -1, 2, 4, 6])

    def size(at):
        return Example(at, []).value(by)

    return random.choice(
        [
            lambda: (a + b, lambda at: f(at) + g(at)),
            lambda: (join_digits(a * by + b), lambda at: f(at) * size(at) + g(at)),
            lambda: (join_digits(a * count + b), lambda at: f(at) * count + g(at)),
            lambda: (floor(a, by), lambda at: f(at) // size(at)),
            lambda: (mod(a, by), lambda at: f(at) % size(at)),
            lambda: (floor(a * by + b, by * 2), lambda at: (f(at) * size(at) + g(at)) // (size(at) * 2)),
            lambda: (case(a - b, c, b), lambda at: h(at) if f(at) >= g(at) else g(at)),
        ]
    )()


@pytest.mark.parametrize("seed", range(4))
def test_simplified_terms_keep_their_values_and_bounds(seed):
    random, n, m = Random(seed), symbol("n", 0), symbol("m", 0)
    i, j, k = variable("i", n * 2), variable("j", integer(4)), variable("k", m)
    leaves = [i, i, j, j, k, n, *map(integer, (0, 1, -1, 5))]
    divisors = [*map(integer, (2, 3, 4, 8)), n, m, n * 2, n * m, n + 1]
    points = [
        {n: sizes[0], m: sizes[1], i: x, j: y, k: z}
        for sizes in ((1, 1), (2, 3), (3, 1))
        for x, y, z in product(range(sizes[0] * 2), range(4), range(sizes[1]))
    ]
    for _ in range(150):
        term, expected = random_expression(random, leaves, divisors, random.randint(1, 3))
        for at in random.sample(points, 12):
            assert Example(at, []).value(term) == expected(at), (term, at)
            assert term.low <= expected(at) <= term.high, (term, at)
            assert expected(at) >= 0 or not never_negative(term), (term, at)


@pytest.mark.parametrize("sizes", [(2, 3, 4), ("n", 3, "m"), (4, "n", "m", 8)])
def test_a_reshape_and_its_inverse_cancel(sizes):
    shape = [symbol(size, 0) if isinstance(size, str) else integer(size) for size in sizes]
    indices = indices_of(shape)
    assert delinearize(linearize(indices, shape), shape) == indices
    address = symbol("address", 0)
    assert linearize(delinearize(address, shape), shape) is address
