"""Creates the dispatches of kernels, and one executable for each distinct kernel."""

from collections.abc import Sequence
from itertools import count

from iree_reshape.kernels.choosing.choose import choose
from iree_reshape.kernels.choosing.packing import packing_group
from iree_reshape.kernels.choosing.schedules import Kernel
from iree_reshape.kernels.emitting.executables import create_executable
from iree_reshape.kernels.formula.group import Packing
from iree_reshape.mlir.attributes import segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.analysis.dispatches import PRODUCTS, SCHEDULE
from iree_reshape.ops.building.globals import first_function, symbol_names
from iree_reshape.ops.catalog import module_of
from iree_reshape.targets.vector_units import VectorUnit


class Dispatcher:
    def __init__(self, module: ir.Module, unit: VectorUnit) -> None:
        self._unit = unit
        self._executables: dict[tuple[ir.Operation, Kernel], str] = {}
        self._taken_names = symbol_names(module)

    def dispatch(
        self,
        kernel: Kernel,
        before: ir.Operation,
        operands: Sequence[ir.Value],
        sizes: Sequence[ir.Value],
        results: Sequence[ir.Type],
        dims: tuple[Sequence[ir.Value], Sequence[ir.Value]] = ((), ()),
        tied: Sequence[ir.Value] = (),
        location: ir.Location | None = None,
        note: str = "",
    ) -> ir.Operation:
        """`dims` are the dynamic sizes of the operands and the results. It writes into `tied`, if given."""
        name = self._executable(kernel, before)
        arguments = [*operands, *sizes, *tied]
        numbers = range(len(arguments) - len(tied), len(arguments)) if tied else [-1] * len(results)
        lists = sizes, arguments, [*dims[0], *(dims[1] if tied else ())], dims[1]
        schedule = f"{kernel.group.kind} on {self._unit.name}, {kernel.schedule.describe(kernel.group)}"
        attributes = segment_sizes(*map(len, lists)) | {
            "entry_points": ir.ArrayAttr.get([ir.SymbolRefAttr.get([name, name])]),
            "tied_operands": ir.ArrayAttr.get([ir.IntegerAttr.get(ir.IndexType.get(), x) for x in numbers]),
            SCHEDULE: ir.StringAttr.get(f"{schedule}; {note}" if note else schedule),
        }
        for dot in kernel.group.find("dot")[:1]:
            attributes[PRODUCTS] = ir.StringAttr.get("bf16" if dot.data.is_float else "i8")
        values = [value for each in lists for value in each]
        return ir.Operation.create(
            "flow.dispatch",
            list(results),
            values,
            attributes,
            loc=location or before.location,
            ip=ir.InsertionPoint(before),
        )

    def pack(self, weight: ir.Value, packing: Packing, before: ir.Operation) -> ir.Value:
        kernel, _ = choose(packing_group(packing), self._unit)
        type_ = ir.RankedTensorType.get(packing.shape, ir.Type.parse(packing.element))
        return self.dispatch(kernel, before, [weight], [], [type_]).result

    def _executable(self, kernel: Kernel, user: ir.Operation) -> str:
        module = module_of(user)
        if (module, kernel) not in self._executables:
            names = (
                f"{kernel.group.kind.replace('-', '_').replace(' ', '_')}_{number}" for number in count()
            )
            name = self._executables[module, kernel] = next(x for x in names if x not in self._taken_names)
            self._taken_names.add(name)
            create_executable(name, kernel, self._unit, first_function(module))
        return self._executables[module, kernel]
