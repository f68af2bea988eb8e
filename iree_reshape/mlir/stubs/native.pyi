"""What bindings.py takes from the modules beside `ir`."""

from collections.abc import Callable
from typing import TypeVar

from iree_reshape.mlir.stubs import ir

_Dialect = TypeVar("_Dialect", bound=type[ir.Dialect])
_OpView = TypeVar("_OpView", bound=type[ir.OpView])

# iree.compiler._mlir_libs._mlir

class _Globals:
    dialect_search_modules: list[str]

globals: _Globals

def register_dialect(dialect_class: _Dialect) -> _Dialect: ...
def register_operation(dialect_class: type[ir.Dialect]) -> Callable[[_OpView], _OpView]: ...

# iree.compiler._mlir_libs._mlirDialectsLinalg

def get_indexing_maps(op: ir.Operation, /) -> ir.ArrayAttr | None: ...

# iree.compiler.passmanager

class PassManager:
    @staticmethod
    def parse(pipeline: str, context: ir.Context | None = None) -> PassManager: ...
    def enable_verifier(self, enable: bool) -> None: ...
    def run(self, operation: ir.Operation) -> None: ...
