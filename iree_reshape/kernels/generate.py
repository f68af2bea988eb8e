"""Replaces the groups of a module with dispatches of their kernels.

%0 = linalg.matmul ins(%x, %w)
%1 = linalg.generic ins(%0, %bias)     =>    %1 = flow.dispatch @contraction_0(%x, %packed_w, %bias)
"""

from collections.abc import Sequence
from itertools import count

from iree_reshape.bridge.blocks import computing_blocks
from iree_reshape.bridge.erase import erase_dead
from iree_reshape.bridge.module_reader import ModuleReader
from iree_reshape.bridge.read import BlockReader
from iree_reshape.core.graph import Operand, Reshape, SizeQuery, Tensor
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Stuck
from iree_reshape.core.size import Size
from iree_reshape.kernels.choosing.choose import choose
from iree_reshape.kernels.choosing.packing import packing_group
from iree_reshape.kernels.choosing.schedules import Kernel
from iree_reshape.kernels.emitting.executables import Signature, create_executable
from iree_reshape.kernels.formula.group import Packing
from iree_reshape.kernels.grouping.bodies import Bodies
from iree_reshape.kernels.grouping.groups import Grouping, only_read_by_kernels
from iree_reshape.kernels.plan import Launch, plan_launches
from iree_reshape.kernels.weights import Weights
from iree_reshape.mlir.attributes import i64, segment_sizes
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.mlir.values import body_of
from iree_reshape.ops import catalog
from iree_reshape.ops.builder import Builder
from iree_reshape.ops.iree.constant_globals import module_of
from iree_reshape.ops.iree.dispatches import SCHEDULE, note_work
from iree_reshape.ops.typical_sizes import typical_sizes
from iree_reshape.support.errors import OpFailure
from iree_reshape.support.symbols import symbol_name
from iree_reshape.targets.vector_units import VectorUnit

_ALLOCATION = "flow.tensor.alloca"
"""CSE merges two like `tensor.empty`, and IREE then gives the results that are tied to them one buffer."""


class Generator:
    def __init__(self, source: ModuleReader, unit: VectorUnit, least_work: int) -> None:
        self._source, self._unit, self._least_work = source, unit, least_work
        self._weights = Weights(source.module)
        self._executables: dict[tuple[ir.Operation | None, Kernel], str] = {}
        symbols = (op for op in nested_ops(source.module.operation) if "sym_name" in op.attributes)
        self._taken_names = {symbol_name(op.attributes["sym_name"]) for op in symbols}

    def run(self) -> int:
        """Returns how many ops it replaced."""
        replaced = 0
        for block in computing_blocks(self._source.module):
            if reader := self._reader(block):
                launches = self._plan(reader)
                if launches:
                    _BlockWriter(self, reader, self._weights).write(launches)
                    self._source.note_change()
                replaced += sum(len(launch.claim.members) for launch in launches)
        self._weights.erase_replaced()
        return replaced

    def left_to_iree(self) -> list[Stuck]:
        found = []
        for reader in filter(None, map(self._reader, computing_blocks(self._source.module))):
            grouping = self._grouping(reader)
            grouping.groups()
            found += grouping.left
        return found

    def _reader(self, block: ir.Block) -> BlockReader | None:
        """An initializer runs once, so it is not worth a kernel."""
        reader = (
            None
            if catalog.in_initializer(block.owner.operation)
            else self._source.block(block, raise_opaque=True)
        )
        return reader if reader and not reader.sizes.facts.contradictory else None

    def _grouping(self, reader: BlockReader) -> Grouping:
        positions = {op: position for position, op in enumerate(reader.ops)}

        def position_of(use: Operand) -> int:
            op: ir.Operation = use.op
            while op not in positions and op.parent is not None:
                op = op.parent
            return positions.get(op, len(positions))

        return Grouping(reader.graph, Bodies(self._weights), self._unit, position_of, self._least_work)

    def _plan(self, reader: BlockReader) -> list[Launch]:
        graph, groups = reader.graph, self._grouping(reader).groups()
        known = {node.op for node in graph.nodes} | {reshape.op for reshape in graph.reshapes}

        def can_pack(weight: Tensor) -> bool:
            return self._weights.can_pack(weight.value) and all(
                x.owner.operation in known for x in weight.value.uses
            )

        return list(plan_launches(groups, only_read_by_kernels(graph, groups), can_pack, self._unit))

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
    ) -> ir.Operation:
        """`dims` are the dynamic sizes of the operands and the results. It writes into `tied`, if given."""
        name = self._executable(kernel, before)
        arguments = [*operands, *sizes, *tied]
        numbers = range(len(arguments) - len(tied), len(arguments)) if tied else [-1] * len(results)
        lists = sizes, arguments, [*dims[0], *(dims[1] if tied else ())], dims[1]
        attributes = segment_sizes(*map(len, lists)) | {
            "entry_points": ir.ArrayAttr.get([ir.SymbolRefAttr.get([name, name])]),
            "tied_operands": ir.ArrayAttr.get([ir.IntegerAttr.get(ir.IndexType.get(), x) for x in numbers]),
            SCHEDULE: ir.StringAttr.get(
                f"{kernel.group.kind} on {self._unit.name}, {kernel.schedule.describe(kernel.group)}"
            ),
        }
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
        element = shaped_type(weight).element_type
        kernel, _ = choose(packing_group(packing, str(element)), self._unit)
        return self.dispatch(
            kernel, before, [weight], [], [ir.RankedTensorType.get(packing.shape, element)]
        ).result

    def _executable(self, kernel: Kernel, user: ir.Operation) -> str:
        module = module_of(user)
        assert module is not None
        if (module, kernel) not in self._executables:
            names = (
                f"{kernel.group.kind.replace('-', '_').replace(' ', '_')}_{number}" for number in count()
            )
            name = self._executables[module, kernel] = next(x for x in names if x not in self._taken_names)
            self._taken_names.add(name)
            first = next(
                x.operation for x in body_of(module).operations if x.operation.name in catalog.FUNCTIONS
            )
            create_executable(name, kernel, self._unit, first)
        return self._executables[module, kernel]


class _BlockWriter:
    """One sweep from the top of a block."""

    def __init__(self, generator: Generator, reader: BlockReader, weights: Weights) -> None:
        self._generator, self._graph, self._weights = generator, reader.graph, weights
        self._build = Builder(reader.ops, reader.sizes, reader.graph.sizes)
        self._typical = typical_sizes(reader.sizes)
        self._computed: set[Tensor] = set()
        self._checked: dict[Tensor, list[ir.Value]] = {}
        self._maybe_dead: list[ir.Value] = []
        self._reshapes: dict[Tensor, list[Reshape]] = {}
        for reshape in reader.graph.reshapes:
            self._reshapes.setdefault(reshape.source, []).append(reshape)

    def write(self, launches: list[Launch]) -> None:
        """A query of a size would keep an op alive that no kernel needs."""
        steps = [(x.claim.last.position, x) for x in launches] + [
            (x.position, x) for x in self._graph.size_queries
        ]
        for position, step in sorted(steps, key=lambda x: x[0]):
            self._build.position = position
            op = step.op if isinstance(step, SizeQuery) else step.claim.root.op
            self._build.location = op.location
            try:
                if isinstance(step, Launch):
                    self._launch(step)
                elif self._build.has(step.size):
                    op.result.replace_all_uses_with(self._build.size(step.size))
                    self._maybe_dead.append(op.result)
            except Exception as error:
                raise OpFailure(op) from error
        erase_dead(
            self._maybe_dead, {node.op for x in launches for node in (*x.claim.members, *x.claim.absorbed)}
        )

    def _launch(self, launch: Launch) -> None:
        build, last = self._build, launch.claim.last
        results = [launch.operands[x.number] for x in Signature.of(launch.kernels[0].group).results]
        types = [tensor.value.type for tensor in results]
        result_dims = [size for x in results for size in build.dynamic_sizes(x.shape, x.value.type)]
        # IREE may have a result written straight into a buffer that the kernel also reads, unless it is tied.
        is_tied = any(
            not x.node or x.node.traits.kind in (Kind.INSERT, Kind.SCATTER) for y in results for x in y.uses
        )
        values = [
            build.create(_ALLOCATION, x.value.type, build.dynamic_sizes(x.shape, x.value.type)).result
            for x in results
            if is_tied
        ]
        for kernel in launch.kernels:
            signature, operands, dims = Signature.of(kernel.group), [], []
            for buffer in signature.inputs:
                tensor = launch.operands[buffer.number]
                if buffer.packing:
                    operands.append(
                        self._weights.packed(tensor.value, buffer.packing, last.op, self._generator.pack)
                    )
                else:
                    operands.append(tensor.value)
                    dims += self._checked_sizes(tensor)
            operands += [self._scalar(launch.operands[number]) for number in signature.scalars]
            sizes = [build.size(Size(1, (symbol.number,))) for symbol in kernel.group.symbols]
            dispatch = self._generator.dispatch(
                kernel, last.op, operands, sizes, types, (dims, result_dims), values, build.location
            )
            values = list(dispatch.results)
            note_work(
                dispatch, (*launch.claim.members, *launch.claim.absorbed), self._typical, len(launch.kernels)
            )
        self._maybe_dead += [node.results[0].value for node in launch.claim.members]
        for tensor, value in zip(results, values, strict=True):
            tensor.value.replace_all_uses_with(value)
            tensor.value = value
            self._checked[tensor] = build.dynamic_sizes(tensor.shape, value.type)
            for reshape in self._reshapes.get(tensor, ()):
                if reshape.position < last.position:
                    build.move_here(reshape.op)

    def _scalar(self, value: ir.Value) -> ir.Value:
        is_index = isinstance(value.type, ir.IndexType)
        return (
            self._build.create("arith.index_cast", ir.Type.parse("i64"), [value]).result
            if is_index
            else value
        )

    def _checked_sizes(self, tensor: Tensor) -> list[ir.Value]:
        """The ops only imply that their sizes agree. A kernel would read outside a buffer if they did not.

        The dispatch gets the tensor's own sizes: IREE takes what it states for true, and folds the test.
        """
        if tensor not in self._checked:
            build, type_ = self._build, shaped_type(tensor.value)
            dims = (build.size(Size(dim)) for dim, size in enumerate(type_.shape) if size == DYNAMIC)
            self._checked[tensor] = [
                build.create(catalog.DIM, build.index_type, [tensor.value, dim]).result for dim in dims
            ]
            for pair in zip(self._checked[tensor], build.dynamic_sizes(tensor.shape, type_), strict=True):
                self._require_equal(*pair)
        return self._checked[tensor]

    def _require_equal(self, first: ir.Value, second: ir.Value) -> None:
        build, message = self._build, ir.StringAttr.get("the sizes of the operands disagree")
        agree = build.create("arith.cmpi", build.boolean_type, [first, second], {"predicate": i64(0)}).result
        build.create(catalog.ASSERT, [], [agree], {"msg": message})
