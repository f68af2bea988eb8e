# ruff: noqa: F821 (lit defines `config`)
import os
import sysconfig

import lit.formats

root = os.path.dirname(__file__)

config.name = "iree-reshape-opt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = root
config.test_exec_root = os.path.join(root, "build", "lit")
# `lit .` finds what `lit test` finds.
config.excludes = ["data", *(name for name in os.listdir(root) if name != "test")]
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.substitutions.append(("%opt", "iree-reshape-opt --mlir-print-local-scope"))
