"""Small faults in a rewritten program. The prover must never pass one that the evaluator can see."""

import faulthandler
import os
import re
from collections import Counter
from random import Random

from iree_reshape.check import Checker
from iree_reshape.check.proof.prover import prove
from iree_reshape.check.proof.verdicts import Prover
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.driver.registry import parse_pass
from programs.generate import from_seed, network
from programs.properties import parse, printed, sequences

_LAYOUTS = ("decompose-attention", "layout-convolutions", "pack-contractions")
_PIPELINES = [("optimize",), ("optimize",), *sequences(), ("bubble-up-slices", *_LAYOUTS)]
_LIKE_OPS = (
    "addf subf mulf maximumf minimumf",
    "addi subi muli divui remui divsi remsi minui maxui ceildivui andi ori",
    "extsi extui",
    "sitofp uitofp",
    "ult ule uge slt sle sge eq ne",
    "true false",
)


def _swap_two(random, text):
    items = text.split(", ")
    first, second = random.randrange(len(items)), random.randrange(len(items))
    items[first], items[second] = items[second], items[first]
    return ", ".join(items)


def _change_one(random, text):
    items = text.split(", ")
    position = random.randrange(len(items))
    number = [str(int(items[position]) + random.choice((-1, 1)))] * 2 if items[position].isdigit() else []
    items[position] = random.choice([*number, "0", "1", random.choice(items)])
    return ", ".join(items)


def _next_number(random, text):
    return str(int(text) + random.choice((-1, 1)))


def _other_digit(random, text):
    position = random.randrange(len(text))
    return text[:position] + random.choice("0123456789") + text[position + 1 :]


def _like_op(random, text):
    return random.choice(next(group for group in map(str.split, _LIKE_OPS) if text in group))


def _other_value(random, text):
    return re.sub(r"\d+$", lambda number: str(max(int(number[0]) - random.randint(1, 4), 0)), text)


# What to find, and how to change the pattern's group.
MUTATIONS = {
    "map": [
        (r"-> \(([^()]+)\)>", _swap_two),
        (r"-> \(([^()]+)\)>", _change_one),
        (r"affine_map<\(([^()]+)\)", _swap_two),
        (r"(?:permutation|_perm|_pos|dimensions|dimension_map) = \[([^\[\]]+)\]", _swap_two),
        (r"(?:dim|dimension)\((\d+)\)", _next_number),
    ],
    "offset": [
        (r"_slice [^\[\n]*\[([^\[\]]+)\]", _change_one),
        (r"_slice [^\[\n]*\[.*?\] \[.*?\] \[([^\[\]]+)\]", _change_one),
        (r"low(\[[^\[\]]+\] high\[[^\[\]]+\])", lambda _, text: " high".join(text.split(" high")[::-1])),
        (r"(?:output_shape |tensor\.extract \S+?)\[([^\[\]]+)\]", _swap_two),
    ],
    "operands": [
        (r"(?:ins\(|concat dim\(\d+\) |from_elements |yield |return )(%[^:\n]*, [^:\n]*) :", _swap_two),
        (r"= (?:arith|complex|math)\.\w+ (?:\w+, )?(%[^:\n]*, [^:\n]*) :", _swap_two),
        (r"[ (](%\w*\d)[ ,\[](?!=)", _other_value),
    ],
    "constant": [
        (r"arith\.constant (-?\d+) :", _next_number),
        (r"arith\.constant (?:dense<)?-?(\d)\.", _other_digit),
        (r'dense<"0x([0-9A-F]+)">', _other_digit),
        (r"(?:udiv|umin|umax) = (\d+)", _next_number),
    ],
    "index op": [(r"\.index (\d+) :", _next_number)],
    "scalar op": [(rf"\b({'|'.join(' '.join(_LIKE_OPS).split())})\b", _like_op)],
}


def mutants(text, random, tries):
    """The kind of fault and the module, for each try that gives another valid program."""
    seen = {text}
    choices = [
        (kind, change, places)
        for kind, ways in MUTATIONS.items()
        for pattern, change in ways
        if (places := list(re.finditer(pattern, text)))
    ]
    # Faults in indices get the most tries: they seldom verify, and are the hardest to see.
    weights = [3 if kind in ("map", "offset", "index op") else 1 for kind, _, _ in choices]
    for kind, change, places in random.choices(choices, weights, k=tries) if choices else ():
        place = random.choice(places)
        mutant = text[: place.start(1)] + change(random, place[1]) + text[place.end(1) :]
        # Attention's verifier takes a constant in a map for a dim, and crashes only now and then.
        if mutant not in seen and not re.search(r"attention.*-> \([^()]*\b\d+\b[^()]*\)>", mutant):
            seen.add(mutant)
            if is_valid(mutant):
                yield kind, parse(mutant)


def is_valid(text):
    """In a process of its own, as some of IREE's verifiers crash on an invalid op."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    faulthandler.disable()
    try:
        parse(text)
        os._exit(0)
    finally:
        os._exit(1)


class WrongVerdict(AssertionError):
    """A faulty mutant is proved, or a rewrite of ours is different."""


def try_proofs(seed, tries):
    """Proves a rewrite of one generated program, then its mutants. Counts what came of each.

    One program in six is a stack of layers.
    """
    random = Random(seed)
    is_network = seed % 6 == 5
    program = network(seed, max_ops=2) if is_network else from_seed(seed)
    original, module = parse(program.text), parse(program.text)
    for spec in random.choice([("optimize{layouts=false}",), _LAYOUTS] if is_network else _PIPELINES):
        run_pass(parse_pass(spec), module)
    reference, counts = read_program(original), Counter()
    if printed(module) == printed(original):
        return counts
    (verdict,) = Prover(original, function="main").compare(module)
    if verdict.outcome == "different":
        raise WrongVerdict(f"seed {seed}: {verdict.detail}\n{program}\n// -----\n{printed(module)}")
    counts[verdict.outcome] += 1
    checker = Checker(original, function="main", inputs=program.inputs)
    for kind, mutant in mutants(printed(module), random, tries):
        (verdict,) = checker.compare(mutant)
        if verdict.outcome != "different" or verdict.detail.startswith("the signature"):
            continue
        counts[kind] += 1
        if prove(reference, read_program(mutant), "main") is None:
            raise WrongVerdict(f"seed {seed}: {verdict.detail}\n{program}\n// -----\n{printed(mutant)}")
    return counts
