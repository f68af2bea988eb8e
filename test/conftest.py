import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    """No test reads or fills the user's cache of modules."""
    monkeypatch.setenv("IREE_RESHAPE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
