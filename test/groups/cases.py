"""Strings roots, epilogues and views together. A case is one function, and calls of it at several sizes."""

import re
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np
from programs.choices import Choices
from programs.values import Program

from groups import attention, epilogues, ordered, quantized, rows, views
from groups.builder import GroupBuilder, draw
from groups.contractions import Images, contraction

_SIZINGS = 5


def _with_epilogue(builder, value):
    choose = builder.choose
    for _ in range(choose.one_of((1, 0, 2, 3))):
        value = views.view(builder, value) if choose.chance(30) else epilogues.layer(builder, value)
    return value


def _finished(root):
    def family(builder):
        value = _with_epilogue(builder, root(builder))
        if not builder.rounds and builder.choose.chance(25):
            epilogues.function(builder, value, builder.choose.one_of(epilogues.FUNCTIONS))
        elif builder.choose.chance(15):
            views.joined(builder, value)

    return family


def _image_layer(builder, *layers):
    images, image = Images.draw(builder)
    return builder.choose.one_of(layers)(images, builder, image)


def _image_chain(builder):
    images, image = Images.draw(builder)
    layers = (*[Images.convolution] * 3, Images.depthwise, Images.pooling, Images.grouped)
    for _ in range(builder.choose.between(2, 3)):
        image = builder.choose.one_of(layers)(images, builder, image)
        image = epilogues.layer(builder, image) if builder.choose.chance(50) else image
    return image


def _chain(builder):
    """The second kernel reads the first one's result, whose layout may then be chosen."""
    value = _with_epilogue(builder, builder.choose.one_of((contraction, rows.norm))(builder))
    return builder.choose.one_of((contraction, contraction, rows.norm, rows.reduction))(builder, value)


def _concat(builder):
    """Between two kernels, so that the layouts of its pieces and of its result may be chosen."""
    if builder.choose.chance(50):
        return contraction(builder, views.joined(builder, contraction(builder, shape="plain")))
    images, image = Images.draw(builder)
    image = views.joined(builder, images.convolution(builder, image), images.channels)
    return builder.choose.one_of((images.convolution, images.pooling))(builder, image)


def _in_place(builder):
    """The result is stored over the argument that the kernel reads."""
    choose = builder.choose
    source = builder.argument([builder.free(20, 33), builder.free(24, 70)], "f32")
    layers = (partial(contraction, width=source.dims[-1]), rows.softmax, rows.norm)
    result = choose.one_of(layers)(builder, source)
    result = epilogues.layer(builder, result) if choose.chance(50) else result
    builder.overwrite(source.name, result, annotate=True)


def _functions(builder):
    """Each is a result of one kernel."""
    value = contraction(builder, shape="plain")
    for _ in range(0 if builder.rounds else 6):
        epilogues.function(builder, value, builder.choose.one_of(epilogues.FUNCTIONS))


FAMILIES = {
    "contraction": _finished(contraction),
    "convolution": _finished(lambda builder: _image_layer(builder, Images.convolution)),
    "grouped": _finished(lambda builder: _image_layer(builder, Images.grouped, Images.depthwise)),
    "transposed": _finished(lambda builder: _image_layer(builder, Images.transposed)),
    "pooling": _finished(lambda builder: _image_layer(builder, Images.pooling)),
    "attention": _finished(attention.attention_op),
    "spelled-attention": _finished(attention.spelled_attention),
    "softmax": _finished(rows.softmax),
    "norm": _finished(rows.norm),
    "reduction": _finished(rows.reduction),
    "chain": _finished(_chain),
    "image-chain": _finished(_image_chain),
    "blockwise": _finished(quantized.blockwise),
    "byte-linear": _finished(quantized.linear),
    "byte-convolution": _finished(quantized.convolution),
    "concat": _finished(_concat),
    "in-place": _in_place,
    "running-sum": _finished(ordered.running_sum),
    "top-k": ordered.top_k,
    "functions": _functions,
}


@dataclass(frozen=True)
class Case:
    name: str
    program: Program
    resources: tuple[str, ...]
    sizings: tuple[tuple[str, ...], ...]
    """The program's `inputs`, for each set of dynamic sizes."""

    @staticmethod
    def generate(family, seed):
        return Case.build(f"{family}_{seed}", FAMILIES[family], lambda: Random(f"{family} {seed}").randrange)

    @staticmethod
    def build(name, add_ops, new_choices=lambda: lambda _: 0):
        """By default every choice is the simplest."""
        programs = []
        for number in range(_SIZINGS):
            builder = GroupBuilder(Choices(new_choices()), partial(_size, Random(f"{name} {number}"), number))
            add_ops(builder)
            program = builder.finish()
            programs += [program] * builder.is_valid
            if "?" not in program.text:
                break
        program = (programs or [program])[0]
        sizings = dict.fromkeys(x.inputs for x in programs if x.text == program.text)
        return Case(re.sub(r"\W", "_", name), program, tuple(builder.resources), tuple(sizings))

    @staticmethod
    def read(path):
        """The parts of a file. Each has a `@main`, and its arguments in comments: `--input=3x4xf32`."""
        for number, text in enumerate(path.read_text().split("// -----")):
            inputs = tuple(re.findall(r"--input=(\S+)", text))
            yield Case(f"{path.stem}_{number}", Program(text, inputs), (), (inputs,))

    @property
    def text(self):
        """Its symbols start with its name, so that cases can share a module."""
        return re.sub(r"@(g\d+)", rf"@{self.name}_\1", self.program.text).replace("@main", f"@{self.name}")

    @property
    def result_types(self):
        return re.search(r"@main\(.*\) -> \(?([^)\n]*)", self.program.text)[1].split(", ")

    def calls(self):
        """The arguments of each. The last has NaNs and infinities."""
        random = np.random.default_rng(0)
        plain = [[_argument(random, x, False) for x in inputs] for inputs in self.sizings]
        return plain + [[_argument(random, x, True) for x in inputs] for inputs in self.sizings[:1]]

    def disagreeing_calls(self):
        """In each, one dynamic dim of one argument is larger than it should be."""
        random, header = np.random.default_rng(0), re.search(r"@main\((.*)\) ->", self.program.text)[1]
        for position, type_ in enumerate(re.findall(r"%\w+: (\S+)", header) if self.sizings else ()):
            for dim in (dim for dim, size in enumerate(re.findall(r"([\d?]+)x", type_)) if size == "?"):
                inputs = list(self.sizings[0])
                sizes = inputs[position].split("x")
                inputs[position] = "x".join([*sizes[:dim], str(int(sizes[dim]) + 9), *sizes[dim + 1 :]])
                yield [_argument(random, x, False) for x in inputs]


def _size(random, sizing, sizes):
    """The first sizing has no 0, so that it computes something. The last has the most."""
    if sizing and random.random() < 0.08 * sizing:
        return random.choice((0, 1, 1))
    return max(random.choice(sizes) + random.choice((0, 0, -1, 1, 2)) * bool(sizing), 0)


def _argument(random, input_, special):
    """A number, or a pair of an element type and an array."""
    tensor = re.fullmatch(r"((?:\d+x)*)([a-z]\w*)=?(.*)", input_)
    if not tensor:
        return float(input_) if "." in input_ else int(input_)
    sizes, element, style = tensor.groups()
    return element, draw(random, tuple(map(int, sizes.split("x")[:-1])), element, style, special)


def module_text(cases):
    resources = ",\n".join(dict.fromkeys(x for case in cases for x in case.resources))
    trailer = f"{{-#\ndialect_resources: {{ builtin: {{\n{resources}\n}} }}\n#-}}\n"
    return "".join(case.text for case in cases) + trailer * bool(resources)
