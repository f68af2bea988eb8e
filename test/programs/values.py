"""What the generator knows about a value: its type, and its real sizes under the program's arguments."""

import re
from dataclasses import dataclass, field
from math import prod


@dataclass(frozen=True)
class Dim:
    size: int
    dynamic: bool = False
    # Ways to get the size as an index, oldest first: an SSA name, or the text of a `tensor.dim`.
    sources: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self):
        return "?" if self.dynamic else str(self.size)


@dataclass(frozen=True)
class Tensor:
    name: str
    dims: tuple[Dim, ...]
    element: str

    @property
    def type(self):
        return tensor_type(self.dims, self.element)

    @property
    def typed(self):
        return f"{self.name} : {self.type}"

    @property
    def shape(self):
        return tuple(dim.size for dim in self.dims)

    @property
    def rank(self):
        return len(self.dims)

    @property
    def count(self):
        return count(self.dims)


@dataclass(frozen=True)
class Scalar:
    name: str
    element: str

    @property
    def type(self):
        return self.element


@dataclass(frozen=True)
class Program:
    """`inputs` are valid arguments for `@main`, spelled as for `--input`.

    `overwritten` pairs the number of an argument with that of the result which is stored into it.
    """

    text: str
    inputs: tuple[str, ...]
    overwritten: tuple[tuple[int, int], ...] = ()

    def __repr__(self):
        return "\n" + "".join(f"// --input='{each}'\n" for each in self.inputs) + self.text

    @staticmethod
    def read(path):
        """From a file that holds a program's `repr`."""
        text = path.read_text()
        return Program(text, tuple(re.findall(r"(?m)^// --input='(.*)'$", text)))


def count(dims):
    return prod(dim.size for dim in dims)


def merged(dims):
    return dims[0] if len(dims) == 1 else Dim(count(dims), any(dim.dynamic for dim in dims))


def tensor_type(dims, element):
    return f"tensor<{''.join(f'{dim}x' for dim in dims)}{element}>"


def commas(items):
    return ", ".join(str(item) for item in items)


def operand_list(values):
    return f"{commas(value.name for value in values)} : {commas(value.type for value in values)}"


def indexing_maps(order, accesses):
    """`order` lists the loops, outermost first. An access holds loops, and text such as `0` or `l1 + l2`."""
    loops = commas(f"l{loop}" for loop in order)
    results = [
        commas(each if isinstance(each, str) else f"l{each}" for each in access) for access in accesses
    ]
    return f"[{commas(f'affine_map<({loops}) -> ({each})>' for each in results)}]"
