"""Small ops that make an operand: splats, fills, transposes, broadcasts and negations."""

from programs.opaque import sized_type
from programs.values import commas, indexing_maps, operand_list, tensor_type


def generic(builder, order, reductions, inputs, inits, body):
    """`inputs` and `inits` pair a value with its access. `body` maps block arguments to yielded names."""
    operands, accesses = zip(*inputs, *inits, strict=True)
    ins, outs = operands[: len(inputs)], operands[len(inputs) :]
    arguments = [builder.name() for _ in operands]
    with builder.region() as text:
        yielded = body(*arguments)
        builder.line(f"linalg.yield {commas(yielded)} : {commas(each.element for each in outs)}")
    kinds = commas('"reduction"' if loop in reductions else '"parallel"' for loop in order)
    block = commas(f"{name}: {each.element}" for name, each in zip(arguments, operands, strict=True))
    traits = f"{{indexing_maps = {indexing_maps(order, accesses)}, iterator_types = [{kinds}]}}"
    signature = (f"ins({operand_list(ins)}) " if ins else "") + f"outs({operand_list(outs)})"
    region, types = f"{{\n^bb0({block}):\n{text[0]}\n}}", commas(each.type for each in outs)
    return builder.results(f"linalg.generic {traits}\n    {signature} {region} -> ({types})", outs)


def fill(builder, dims, element, value=None):
    empty, value = builder.empty(dims, element), builder.number(element, value)
    return builder.tensor(
        f"linalg.fill ins({operand_list([value])}) outs({empty.typed}) ->", empty.dims, element
    )


def splat(builder, dims, element):
    kind = builder.choose.one_of(("fill", "constant", "flow"))
    if kind == "fill" or element.startswith("complex"):
        return fill(builder, dims, element)
    if kind == "constant" and not any(dim.dynamic for dim in dims):
        value = "1.5" if element[0] == "f" else "1" if element == "i1" else "3"
        return builder.offer(
            builder.op(f"arith.constant dense<{value}> : {tensor_type(dims, element)}"), dims, element
        )
    dims, value = builder.pinned(dims), builder.number(element)
    name = builder.op(f"flow.tensor.splat {value.name} : {sized_type(builder, dims, element)}")
    return builder.offer(name, dims, element)


def transpose(builder, source, permutation):
    """Result dim i is source dim `permutation[i]`. Named, or a generic in any loop order."""
    empty = builder.empty([source.dims[position] for position in permutation], source.element)
    if builder.choose.chance(50):
        text = f"linalg.transpose ins({source.typed}) outs({empty.typed}) permutation = {permutation}"
        return builder.results(text, [empty])[0]
    loops = range(source.rank)
    order = builder.choose.one_of((permutation, loops, builder.choose.shuffled(loops)))
    return generic(builder, order, (), [(source, loops)], [(empty, permutation)], lambda value, _: [value])[0]


def broadcast(builder, source, dims, added):
    """`source` has `dims` without those at the positions `added`."""
    empty, loops = builder.empty(dims, source.element), range(len(dims))
    if builder.choose.chance(50):
        text = f"linalg.broadcast ins({source.typed}) outs({empty.typed}) dimensions = {added}"
        return builder.results(text, [empty])[0]
    kept = [loop for loop in loops if loop not in added]
    return generic(builder, loops, (), [(source, kept)], [(empty, loops)], lambda value, _: [value])[0]


def negate(builder, source):
    element, loops = source.element, range(source.rank)

    def body(value, _):
        if element[0] == "i":
            return [builder.op(f"arith.subi {builder.number(element).name}, {value} : {element}")]
        return [builder.op(f"{'arith.negf' if element[0] == 'f' else 'complex.neg'} {value} : {element}")]

    return generic(
        builder, loops, (), [(source, loops)], [(builder.empty(source.dims, element), loops)], body
    )[0]


def add(builder, first, second, into_first=False):
    """With `into_first`, `first` is the init."""
    loops = range(first.rank)
    inputs = [second] if into_first else [first, second]
    init = first if into_first else builder.empty(first.dims, first.element)

    def body(left, right, *_):
        return [add_scalars(builder, left, right, first.element)]

    return generic(builder, loops, (), [(each, loops) for each in inputs], [(init, loops)], body)[0]


def add_scalars(builder, left, right, element):
    op = {"f": "arith.addf", "i": "arith.addi", "c": "complex.add"}[element[0]]
    return builder.op(f"{op} {left}, {right} : {element}")
