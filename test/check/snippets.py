"""Short ways to write, run and judge small programs."""

import re
from functools import cache

import numpy as np

from iree_reshape.check import Checker, evaluate
from iree_reshape.check.arguments.given import parameter_types
from iree_reshape.check.arguments.trials import find_trials
from iree_reshape.check.judging.subject import Subject
from iree_reshape.check.snapshot.program import read_program
from iree_reshape.mlir.bindings import ir


@cache
def _context():
    context = ir.Context()
    context.allow_unregistered_dialects = True
    return context


def parse(text):
    return ir.Module.parse(text, _context())


def function(parameters, body, result_type):
    """A @main that returns %r. The indices 0 to 4 are at hand as %c0 to %c4."""
    constants = "\n".join(f"%c{number} = arith.constant {number} : index" for number in range(5))
    count = len(re.findall(r"tensor<", result_type)) or 1
    returned = "%r" if count == 1 else ", ".join(f"%r#{number}" for number in range(count))
    return f"""func.func @main({parameters}) -> ({result_type}) {{
      {constants}
      {body}
      return {returned} : {result_type}
    }}"""


def generic(maps, ins, outs, body, result="%r"):
    """`maps` is like "i, j: i, j | i", `ins` and `outs` like "%a : tensor<2x3xf32>"."""
    loops, _, results = maps.partition(":")
    results = results.split("|")
    kinds = ["parallel" if loop.strip() in results[-1] else "reduction" for loop in loops.split(",")]
    return f"""{result} = linalg.generic {{
        indexing_maps = [{", ".join(f"affine_map<({loops}) -> ({each})>" for each in results)}],
        iterator_types = [{", ".join(f'"{kind}"' for kind in kinds)}]}}
      {f"ins({ins})" if ins else ""} outs({outs}) {{ {body} }} -> ({outs.partition(":")[2]})
    """


def run(text, *arguments):
    results = evaluate(parse(text), "main", arguments)
    return results[0] if len(results) == 1 else results


def judge(before, after=None, **options):
    (verdict,) = Checker(parse(before), **options).compare(parse(after or before))
    return verdict


def replaced(text, old, new):
    assert old in text
    return text.replace(old, new)


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(np.float32)


def accepts_every_style(text):
    """Whether arguments of all four styles are found, and the program is bit-exact against itself."""
    program = read_program(parse(text))
    name = program.public_functions()[-1]
    subject = Subject(program, name, parameter_types(program, program.functions[name]), {}, None)
    trials, verdict = find_trials(subject, seed=0), judge(text)
    exact = f"bit-exact on {4 + len(trials.extreme)} argument sets"
    return len(trials.ordinary) == 4 and (verdict.outcome, verdict.detail) == ("equal", exact)
