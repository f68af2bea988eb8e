import pytest
from plain_graphs import GraphBuilder


@pytest.fixture
def g():
    return GraphBuilder()
