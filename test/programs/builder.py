"""Writes one function, and keeps the tensors that later ops may read."""

import re
from contextlib import contextmanager
from dataclasses import replace
from textwrap import indent

from programs.values import Dim, Program, Scalar, Tensor, commas, count, tensor_type

MAX_ELEMENTS = 600
MAX_RANK = 6
_SIZES = (4, 6, 2, 3, 4, 6, 8, 12, 5, 1, 1)
_MASKS_AND_INDICES = ("i1", "i64")
_ELEMENTS = ("f32",) * 12 + ("f16", "i8", "i32")


class Builder:
    def __init__(self, choose):
        self.choose = choose
        self.dynamic_percent = choose.one_of((0, 0, 25, 60))
        # After a float reduction the last bits may differ, so nothing may magnify them.
        self.rounds = False
        self._tensors = []
        self._read = set()
        self._arguments = {}
        self._overwritten = {}
        self._globals = []
        self._state = []
        self._inputs = []
        self._constants = {}
        self._lines = []
        self._names = 0

    def name(self):
        self._names += 1
        return f"%v{self._names}"

    def line(self, text):
        if "= tensor.dim" not in text:
            self._read.update(re.findall(r"%v\d+", text.partition("=")[2] or text))
        self._lines.append(text)

    def op(self, text):
        name = self.name()
        self.line(f"{name} = {text}")
        return name

    def results(self, text, likes):
        """Emits an op with one result of each type in `likes`."""
        names = [self.name() for _ in likes]
        self.line(f"{commas(names)} = {text}")
        return [self.offer(name, like.dims, like.element) for name, like in zip(names, likes, strict=True)]

    def tensor(self, text, dims, element):
        """Emits an op whose text ends where its result type goes."""
        return self.offer(self.op(f"{text} {tensor_type(dims, element)}"), dims, element)

    def offer(self, name, dims, element):
        """Lets later ops read the tensor `name`, and ask it for its sizes."""
        type_ = tensor_type(dims, element)
        dims = tuple(
            replace(dim, sources=(*dim.sources, f"tensor.dim {name}, {self.index(position)} : {type_}"))
            if dim.dynamic
            else dim
            for position, dim in enumerate(dims)
        )
        self._tensors.append(Tensor(name, dims, element))
        return self._tensors[-1]

    @contextmanager
    def unoffered(self):
        """The tensors made inside are out of sight afterwards."""
        outer = list(self._tensors)
        yield
        self._tensors = outer

    @contextmanager
    def region(self):
        """Yields a list, which afterwards holds the text of the ops made inside."""
        outer, self._lines, text = self._lines, [], []
        with self.unoffered():
            yield text
        text.append(indent("\n".join(self._lines), "  "))
        self._lines = outer

    def constant(self, value, type_):
        key = f"arith.constant {value} : {type_}"
        if key not in self._constants:
            self._constants[key] = f"%c{value}" if type_ == "index" else self.name()
        return self._constants[key]

    def index(self, value):
        return self.constant(value, "index")

    def number(self, element, value=None):
        value = self.choose.between(0, 3) if value is None else value
        if element.startswith("complex"):
            return Scalar(self.op(f"complex.constant [{value}.0 : f32, 1.0 : f32] : {element}"), element)
        if element == "i1":
            return Scalar(self.constant(value % 2, element), element)
        return Scalar(self.constant(float(value) if element[0] == "f" else value, element), element)

    def parameter(self, type_, input_):
        name = self.name()
        self._arguments[name] = type_
        self._inputs.append(str(input_))
        return name

    def overwrite(self, parameter, result, annotate=False):
        """Returns `result`, which is stored into the argument: by `iree.abi.output`, if `annotate` is set."""
        if annotate:
            self._arguments[parameter] += f" {{iree.abi.output = {len(self._overwritten)} : index}}"
        self._overwritten[list(self._arguments).index(parameter)] = result

    def global_(self, type_, value, mutable):
        """Declares a private global, and returns its symbol."""
        symbol = f"@g{len(self._globals)}"
        self._globals.append(f"util.global private {'mutable ' * mutable}{symbol} = {value} : {type_}\n")
        if mutable:
            self._state.append((symbol, type_))
        return symbol

    def opaque_index(self, value):
        """An index that is an argument, a constant at the top, or a constant defined only here."""
        if self.choose.chance(55):
            return self.parameter("index", value)
        return self.op(f"arith.constant {value} : index") if self.choose.chance(30) else self.index(value)

    def size(self, dim):
        if not dim.dynamic:
            return self.index(dim.size)
        if not dim.sources:
            return self.opaque_index(dim.size)
        source = self.choose.one_of((dim.sources[0], dim.sources[-1], *dim.sources))
        return source if source.startswith("%") else self.op(source)

    def mixed_size(self, dim):
        return self.size(dim) if dim.dynamic else dim.size

    def pinned(self, dims):
        """`dims`, each dynamic one with one SSA value that holds its size."""
        return [replace(dim, sources=(self.size(dim),)) if dim.dynamic else dim for dim in dims]

    def dynamic_sizes(self, dims):
        return commas(self.size(dim) for dim in dims if dim.dynamic)

    def dim(self, size):
        return Dim(size, self.choose.chance(self.dynamic_percent))

    def new_dim(self, largest=12):
        return self.dim(self.choose.one_of([size for size in _SIZES if size <= largest]))

    def argument(self, dims, element, values=None):
        """A new argument. The judge draws its values, unless they are given."""
        dims = [Dim(dim.size, dim.dynamic) for dim in dims]
        input_ = "".join(f"{dim.size}x" for dim in dims) + element
        if values is not None:
            input_ += "=" + " ".join(str(int(value)) for value in values)
        return self.offer(self.parameter(tensor_type(dims, element), input_), dims, element)

    def empty(self, dims, element):
        """Never offered to other ops, because reading it is undefined."""
        dims = self.pinned(dims)
        name = self.op(f"tensor.empty({self.dynamic_sizes(dims)}) : {tensor_type(dims, element)}")
        return Tensor(name, tuple(dims), element)

    def visible(self, accept):
        """The tensors in scope that `accept` takes, newest first."""
        return [each for each in reversed(self._tensors) if accept(each)]

    def pick(self, *, element=None, min_rank=0, max_rank=MAX_RANK, allow_empty=False):
        """A tensor for the next op: mostly the newest that fits, else an older one or a new argument."""
        # Slices and reductions shrink tensors, and one with few elements hides a wrong order.
        least = 4 if not self.choose.chance(35) else 1
        fitting = self.visible(
            lambda each: (
                each.element not in _MASKS_AND_INDICES
                and element in (None, each.element)
                and min_rank <= each.rank <= max_rank
                and (least <= each.count <= MAX_ELEMENTS or (allow_empty and each.count == 0))
            )
        )
        if fitting and not self.choose.chance(5):
            return self.choose.one_of(fitting) if self.choose.chance(22) else fitting[0]
        dims = []
        for _ in range(min(max_rank, max(min_rank, self.choose.one_of((2, 1, 2, 3, 3, 4, 0))))):
            dims.append(self.new_dim(largest=MAX_ELEMENTS // 2 // count(dims)))
        if dims and allow_empty and self.choose.chance(4):
            dims[self.choose.between(0, len(dims) - 1)] = self.dim(0)
        return self.argument(dims, element or self.choose.one_of(_ELEMENTS))

    def finish(self):
        """Returns what is stored into arguments, every tensor that nothing reads, and a few others."""
        results = list(self._overwritten.values())
        results += [
            each
            for each in self._tensors
            if (each.name not in self._read or self.choose.chance(3)) and each not in results
        ]
        dialect = self.choose.one_of(("func", "util"))
        lines = [*(f"{name} = {text}" for text, name in self._constants.items()), *self._lines]
        parameters = commas(f"{name}: {type_}" for name, type_ in self._arguments.items())
        text = _function(dialect, f"@main({parameters})", lines, [(each.name, each.type) for each in results])
        text = "".join(self._globals) + text  # IREE needs a global to come before its stores.
        if self._state:
            loaded = [(f"%{symbol[1:]}", type_) for symbol, type_ in self._state]
            lines = [f"{name} = util.global.load @{name[1:]} : {type_}" for name, type_ in loaded]
            text += _function(dialect, "@state()", lines, loaded)
        overwritten = tuple((argument, result) for result, argument in enumerate(self._overwritten))
        return Program(text, tuple(self._inputs), overwritten)


def _function(dialect, head, lines, results):
    names, types = commas(name for name, _ in results), commas(type_ for _, type_ in results)
    body = indent("\n".join([*lines, f"{dialect}.return" + f" {names} : {types}" * bool(results)]), "  ")
    return f"{dialect}.func {head} -> ({types}) {{\n{body}\n}}\n"
