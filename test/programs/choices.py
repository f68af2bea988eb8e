"""The generator's only source of randomness."""


class Choices:
    """Built on `below(n)`, a number from 0 to n - 1, so Hypothesis or a plain seed can drive it.

    0 always means the simplest choice, which is what Hypothesis shrinks towards.
    """

    def __init__(self, below):
        self._below = below

    def between(self, low, high):
        return low + self._below(high - low + 1) if high > low else low

    def chance(self, percent):
        return percent > 0 and self._below(100) >= 100 - percent

    def one_of(self, options):
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items):
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(len(left))]

    def sometimes_shuffled(self, items, percent):
        return self.shuffled(items) if self.chance(percent) else list(items)

    def some_of(self, items, percent):
        return [item for item in items if self.chance(percent)]

    def factors(self, size, count):
        """`count` numbers whose product is `size`. Ones are rare unless `size` is prime."""
        if size == 0:
            return self.shuffled([0, *(self.between(1, 3) for _ in range(count - 1))])
        found = []
        for _ in range(count - 1):
            proper = [factor for factor in range(2, size) if size % factor == 0]
            found.append(self.one_of(proper if proper and not self.chance(12) else [1, size]))
            size //= found[-1]
        return [*found, size]

    def groups(self, rank, merge_percent):
        """The dims 0 to `rank` - 1, cut into runs."""
        runs = []
        for position in range(rank):
            if runs and self.chance(merge_percent):
                runs[-1].append(position)
            else:
                runs.append([position])
        return runs
