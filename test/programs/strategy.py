"""The generator as a Hypothesis strategy."""

from hypothesis import strategies as st

from programs.choices import Choices
from programs.generate import generate


@st.composite
def programs(draw):
    """A failing program shrinks to a few ops with plain maps."""
    return generate(Choices(lambda limit: draw(st.integers(0, limit - 1))))
