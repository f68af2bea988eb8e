"""The cache of compiled modules."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from test_models import DOUBLE

import iree_reshape
from iree_reshape.compiling.build import Build
from iree_reshape.compiling.cache import Cache
from iree_reshape.passes.optimize import Optimize


@pytest.fixture
def builds(monkeypatch):
    made, run = [], Build.run
    monkeypatch.setattr(Build, "run", lambda self: made.append(self) or run(self))
    return made


def entries():
    return sorted(Path(os.environ["IREE_RESHAPE_CACHE_DIR"]).iterdir())


def test_only_the_same_model_and_flags_come_from_the_cache(builds):
    for text, flags, result, count in [
        (DOUBLE, [], 6, 1),
        (DOUBLE, [], 6, 1),
        (DOUBLE.replace("addf", "mulf"), [], 9, 2),
        (DOUBLE, ["--iree-opt-level=O1"], 6, 3),
    ]:
        assert (iree_reshape.compile(text, flags=flags)([3]).item(), len(builds)) == (result, count)


def test_external_data_counts(builds, tmp_path):
    for weight, count in (2, 1), (2, 1), (3, 2):
        model = onnx.parser.parse_model(
            '<ir_version: 8, opset_import: ["": 17]> g (float[2] x) => (float[2] y) { y = Mul(x, w) }'
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([weight] * 2), "w"))
        (tmp_path / "w.bin").unlink(missing_ok=True)
        onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
        assert (iree_reshape.compile(tmp_path / "m.onnx")([1, 1])[0], len(builds)) == (weight, count)


def test_it_can_be_turned_off_and_need_not_be_writable(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    iree_reshape.compile(DOUBLE, cache=False), iree_reshape.compile(DOUBLE, cache=tmp_path / "file/cache")
    monkeypatch.setenv("IREE_RESHAPE_CACHE_MB", "0")
    assert iree_reshape.compile(DOUBLE)([1]) == 2 and not entries()


def test_concurrent_writers_and_a_damaged_entry(builds):
    with ThreadPoolExecutor(2) as pool:
        assert [model([1]).item() for model in pool.map(iree_reshape.compile, [DOUBLE] * 2)] == [2, 2]
    (entry,) = entries()
    whole = entry.read_bytes()
    for damaged in whole[:1000], whole[:2000] + b"?" + whole[2001:]:
        entry.write_bytes(damaged)
        assert iree_reshape.compile(DOUBLE)([1]) == 2 and entry.read_bytes() == whole


def test_what_was_lost_is_said_again(builds, monkeypatch):
    monkeypatch.setattr(Optimize, "rewrite", lambda self, source: 1 // 0)
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="with no rewrite but the guards"):
            assert iree_reshape.compile(DOUBLE)(x=[1]) == 2
    assert len(builds) == 1


def test_it_drops_the_least_recently_used_and_a_killed_writers_draft_but_no_other_file(tmp_path):
    cache, module = Cache(tmp_path, 25), tmp_path / "mine.vmfb"
    module.write_bytes(bytes(10))
    (tmp_path / ".iree-reshape-opt-1.tmp").touch()
    cache.store("a" * 64, module), cache.store("b" * 64, module)
    for file in tmp_path.iterdir():
        os.utime(file, (0, 0))
    cache.find("a" * 64), cache.store("c" * 64, module)
    assert sorted(file.name[:2] for file in tmp_path.iterdir()) == ["aa", "cc", "mi"]
