"""What every pass must do to every program."""

from functools import cache, cached_property

from iree_reshape.bridge.read import BlockReader
from iree_reshape.check import Checker
from iree_reshape.core.storage import Pins
from iree_reshape.driver.pipeline import run_pass
from iree_reshape.driver.registry import find_pass, options_of, parse_pass
from iree_reshape.driver.results import run_and_explain
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of
from iree_reshape.rewriting.judged import Judged
from iree_reshape.support.errors import InternalError

PASSES = (
    "bubble-up-expand",
    "bubble-up-slices",
    "sink-reshapes",
    "collapse-dims",
    "fold-unit-dims",
    "fold-transposes",
    "canonicalize-reshapes",
    "infer-contraction-dims",
    "optimize",
    "pack-contractions",
    "decompose-attention",
    "layout-convolutions",
    "generate-kernels",
)


def variants(name):
    """The pass as it comes, with each option changed, and with all of them changed."""
    changed = [
        f"{option}={str(not field.default).lower() if isinstance(field.default, bool) else field.default + 4}"
        for option, field in options_of(find_pass(name)).items()
        if isinstance(field.default, int)
    ]
    specs = [name, *(f"{name}{{{each}}}" for each in [*changed, " ".join(changed)] if each)]
    return list(dict.fromkeys(specs))


def sequences():
    """Pipelines in which each pass meets what the others leave."""
    bubble, transposes = variants("bubble-up-expand")[-1], variants("fold-transposes")[-1]
    return [
        ("canonicalize-reshapes", "fold-unit-dims", bubble, transposes, "sink-reshapes", "collapse-dims"),
        ("infer-contraction-dims", "collapse-dims", "cse", bubble, "fold-unit-dims", "canonicalize-reshapes"),
        (transposes, "sink-reshapes", "bubble-up-expand", "optimize"),
    ]


class Violation(AssertionError):
    """`kind` is `error`, `different`, `undecided`, `unstable` or a `BuildError`'s. `outputs` is the IR."""

    def __init__(self, kind, detail, *outputs):
        super().__init__("\n".join([f"{kind}: {detail}", *outputs]))
        self.kind, self.detail, self.outputs = kind, detail, outputs


@cache
def _context():
    """Shared, because making a context takes ten times as long as parsing a program."""
    context = ir.Context()
    context.enable_multithreading(False)
    return context


def parse(text):
    return ir.Module.parse(text, _context())


def printed(module):
    return module.operation.get_asm(use_local_scope=True, assume_verified=True)


def _is_taken_for_contradictory(module):
    """Every pass would leave it alone. Only the function's own block must hold: a branch may be dead."""
    with module.context:
        main = ir.SymbolTable(module.operation)["main"]
        return BlockReader(body_of(main), Pins({}, set()), raise_opaque=True).sizes.facts.contradictory


class Trial:
    """Tries pipelines on one program. It is evaluated at most once, and so is each distinct output."""

    def __init__(self, program):
        self._program = program
        self._original = printed(parse(program.text))
        self._verdicts = {}

    @cached_property
    def _checker(self):
        return Checker(parse(self._program.text), function="main", inputs=self._program.inputs)

    def judge(self, module):
        (verdict,) = self._checker.compare(module)
        return verdict

    def check(self, pipeline):
        """Says whether `pipeline` rewrote the program. Raises `Violation` if it did so wrongly."""
        passes, module = [parse_pass(spec) for spec in pipeline], parse(self._program.text)
        try:
            judged = Judged(module)
            for each in passes:
                run_and_explain(each, module, judged.run_step)
            if _is_taken_for_contradictory(module):
                raise Violation("error", "a valid program was taken for a contradictory one")
            output = printed(module)
            if output == self._original:
                return False
            self._check_values(judged.module, output)
            if len(passes) == 1:
                run_pass(passes[0], module)
                if (again := printed(module)) != output:
                    raise Violation("unstable", "a second run changed the output", output, again)
        except InternalError as error:
            raise Violation("error", str(error)) from error
        return True

    def _check_values(self, module, output):
        if output not in self._verdicts:
            self._verdicts[output] = self.judge(module)
        verdict = self._verdicts[output]
        # The arguments are valid and the results finite by construction, so `undecided` is a fault too.
        if verdict.outcome != "equal":
            raise Violation(verdict.outcome, verdict.detail, output)
