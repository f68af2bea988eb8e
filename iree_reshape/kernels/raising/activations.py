"""Converts an activation once, where a kernel would convert each element again for every column.

Before: reduce(mulf(extf(load(x[i, k])), w))
After:  y[i, k] = extf(load(x[i, k]));  reduce(mulf(load(y[i, k]), w))

The kernel that makes `x` stores `y` too if it can, and else a small kernel of its own does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from iree_reshape.core.graph import Element, Tensor
from iree_reshape.core.size import Size, product
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Index, Role, Variable, linearize
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, find
from iree_reshape.kernels.grouping.bodies import input_
from iree_reshape.kernels.grouping.groups import Formed


class Activation(NamedTuple):
    """A factor that is `function` of one loaded element, and `padding` outside `bounds`."""

    function: KernelTerm
    """Its only variable is `input_(0)`."""
    load: KernelTerm
    bounds: Sequence[tuple[Index, Index]]
    padding: KernelTerm

    @staticmethod
    def of(factor: KernelTerm) -> "Activation | None":
        padding = None
        if factor.op == "select" and factor.operands[0].op == "inside":
            _, factor, padding = factor.operands
        loads = [x for x in terms.walk(factor) if x.loops and not x.operands]
        pads = find("pad", factor)
        if len(loads) != 1 or loads[0].op != "load" or len(pads) > 1 or find("reduce", factor):
            return None
        function = terms.replace(factor, {(pads or loads)[0]: input_(0, loads[0].type)})
        padding = padding or (terms.replace(factor, {pads[0]: pads[0].operands[1]}) if pads else None)
        if function.loops:
            return None
        return Activation(
            function, loads[0], pads[0].bounds if pads else [], padding or terms.constant(0, factor.type)
        )


class Converted(NamedTuple):
    """`function` of each element of `source`, with its dims in `order` and the last padded to `multiple`."""

    source: Tensor
    function: KernelTerm
    order: tuple[int, ...]
    multiple: int

    @staticmethod
    def for_(activation: Activation, multiple: int = 1) -> "Converted":
        """The dims that are summed over come last."""
        indices = activation.load.indices
        is_summed = [{loop.role for loop in index.loops} == {Role.REDUCTION} for index in indices]
        order = sorted(range(len(indices)), key=is_summed.__getitem__)
        return Converted(activation.load.data, activation.function, tuple(order), multiple)

    @property
    def source_shape(self) -> tuple[Size, ...]:
        """One that is loaded by a single index counts as flat."""
        return self.source.shape if len(self.order) != 1 else (product(self.source.shape),)

    @property
    def shape(self) -> list[Size]:
        *outer, last = (self.source_shape[dim] for dim in self.order)
        return [*outer, Size(last.static + -last.static % self.multiple) if last.static else last]

    def place(self, indices: Sequence[Index]) -> Index:
        if len(indices) != len(self.order):
            return linearize(indices, self.source.shape)
        return linearize([indices[dim] for dim in self.order], self.shape)


class Temporaries:
    """The tensors that raising adds to one block. Each has no value until a kernel gives it one."""

    def __init__(self) -> None:
        self._tensors: dict[Converted, Tensor] = {}
        self._new: list[Converted | Group] = []
        self._copies: dict[Tensor, Converted] = {}

    def converted(self, converted: Converted) -> Tensor:
        if converted not in self._tensors:
            self._tensors[converted] = _new_tensor(product(converted.shape), converted.function.type)
            self._new.append(converted)
        return self._tensors[converted]

    def computed(self, total: KernelTerm, group: Group) -> KernelTerm:
        """A load of a sum, which a kernel of its own computes."""
        loops = {x: size for x, size in group.loops if x.role is not Role.PARALLEL or x in total.loops}
        kept = {loop: size for loop, size in loops.items() if loop in total.loops}
        (size,) = group.size_of(kept).terms
        tensor = _new_tensor(size, total.type)
        indices = [linearize(kept, list(kept.values()))]
        self._new.append(Group(group.kind, tuple(loops.items()), (terms.store(tensor, indices, total),)))
        return terms.load(tensor, total.type, indices)

    def store_new(self, earlier: list[Formed], reader: Formed) -> None:
        """Has the groups that run before `reader` store what it needs."""
        for new in self._new:
            if isinstance(new, Converted) and (maker := _maker(new, earlier)):
                maker.parts = [self._with_store(part, new) for part in maker.parts]
                if new.function.op == "input":
                    self._copies[new.source] = new
            else:
                earlier.append(
                    Formed([new if isinstance(new, Group) else self._copy(new)], reader.root, reader.last)
                )
        self._new = []

    def reading_copies(self, group: Group) -> Group:
        """A kernel that stores a tensor in two layouts need not store the first, if all read the second."""
        changes = {}
        for old in find("load", *group.stores):
            copy = self._copies.get(old.data)
            if copy and len(old.indices) == len(copy.order) and old.type == copy.function.type:
                changes[old] = terms.load(self._tensors[copy], old.type, [copy.place(old.indices)])
        return group.replacing(changes)

    def _with_store(self, group: Group, converted: Converted) -> Group:
        store = next(x for x in group.stores if x.data is converted.source)
        return replace(
            group, stores=(*group.stores, self._store(converted, store.indices, store.operands[0]))
        )

    def _copy(self, converted: Converted) -> Group:
        sizes = map(Index.of, converted.source_shape)
        loops = {Variable(Role.PARALLEL, dim): size for dim, size in enumerate(sizes)}
        indices = list(map(Index.of, loops))
        element = terms.load(converted.source, converted.source.element.name, indices)
        return Group("elementwise", tuple(loops.items()), (self._store(converted, indices, element),))

    def _store(self, converted: Converted, indices: Sequence[Index], element: KernelTerm) -> KernelTerm:
        value = terms.replace(converted.function, {input_(0, element.type): element})
        return terms.store(self._tensors[converted], [converted.place(indices)], value)


def _new_tensor(size: Size, type_: str) -> Tensor:
    return Tensor(None, (size,), Element("other", BITS[type_], name=type_))


def _maker(converted: Converted, groups: list[Formed]) -> Formed | None:
    """The group that stores the source. None if a scalar that the function reads may not be there yet."""
    if find("load", converted.function) or find("argument", converted.function):
        return None
    return next(
        (x for x in reversed(groups) if converted.source in x.stored and x.parts[0].kind != "top-k"), None
    )
