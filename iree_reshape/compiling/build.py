"""One build: iree-compile's phases, with the passes between them. It prints nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from iree_reshape.bridge.workload import GivenShapes
from iree_reshape.compiling.compiler import CompilerError, run_tool
from iree_reshape.compiling.dispatches import other_copies, printing_flags, read_dispatches
from iree_reshape.compiling.flags import Flags
from iree_reshape.compiling.inputs import BuildInput
from iree_reshape.compiling.manifest import Manifest, append_manifest
from iree_reshape.compiling.signatures import signatures
from iree_reshape.compiling.targets import cpu_features, with_target
from iree_reshape.mlir.bindings import iree_version
from iree_reshape.ops.analysis.devices import runtime_driver
from iree_reshape.ops.analysis.weights import has_byte_weights
from iree_reshape.reading.releases import release_advice
from iree_reshape.reading.source import STDIN, Source
from iree_reshape.rewriting.listener import Listener
from iree_reshape.rewriting.options import Options
from iree_reshape.rewriting.rewriter import Part, Rewriter
from iree_reshape.support.diagnostics import Diagnostic
from iree_reshape.support.errors import InputError, InternalError, ReshapeError

OPTIMIZE = Options(passes=("optimize",))
_WITHOUT_LAYOUTS = ("optimize{layouts=false}",)
_FALLBACKS = {
    _WITHOUT_LAYOUTS: "without generated kernels",
    ("guard-buffers",): "with no rewrite but the guards against IREE's faults",
    (): "as IREE alone builds it, with no guard against its faults",
}
"""What is tried if `optimize` fails, in this order, and how the model is then built."""
_KEEP_WEIGHTS_NARROW = ("--iree-opt-const-expr-max-size-increase-threshold=0",)
"""IREE would store a quantized weight widened, before a kernel could take it as it is."""


@dataclass
class Built:
    output: Path | None = None
    """None if a rewrite was shown to change the results."""
    parts: dict[str, Part] = field(default_factory=dict)
    """What became of each rewrite, by the phase before it."""
    driver: str | None = None
    """That of IREE's runtime for the module's first device, if a rewrite saw it."""
    has_byte_weights: bool = False
    manifest: Manifest | None = None
    dispatches: Path | None = None
    """The folder in which iree-compile left them."""
    lost: Diagnostic | None = None
    """Says why the passes that were asked for could not be used, and which were."""


class Build:
    """Its files, the output too, are in `folder`, which the caller removes."""

    def __init__(
        self,
        model: BuildInput,
        flags: Flags,
        folder: Path,
        options: Options = OPTIMIZE,
        listener: Listener | None = None,
    ) -> None:
        self.model, self._folder, self._options = model, folder, options
        self._listener = listener or Listener()
        self._printed = ""
        needed = model.imported.flags if model.imported else ()
        self.flags, warnings = with_target(flags.after(needed), model.mlir)
        self._phases = self.flags.phases_to_optimize
        if not self._phases:
            alone = "with these flags nothing is rewritten, so iree-compile runs alone"
            warnings.append(Diagnostic("warning", alone))
        self._warnings = [warning.message for warning in warnings]
        for warning in warnings:
            self._listener.diagnostic(warning)

    @cached_property
    def lowered(self) -> Source:
        """The model as the first rewrite gets it."""
        self._start_step(1, f"compiling to {self._phases[0]}")
        with self._explaining():
            return self._advance(self.model.mlir, self.flags.phases[0], self._phases[0])

    def run(self, given_shapes: GivenShapes | None = None) -> Built:
        """If a pass fails, or IREE fails on its output, this tries again with less rewriting.

        `given_shapes` are for the reports, and do not change the module.
        """
        self._options = replace(self._options, given_shapes=given_shapes)
        cause: ReshapeError | None = None
        for passes in self._pipelines():
            lowered = self.lowered
            try:
                return self._finish(self._attempt(lowered, passes), passes, cause)
            except (InputError, InternalError) as error:
                cause = cause or error
        with self._explaining():
            return self._finish(self._attempt(self.model.mlir, ()), (), cause)

    def alone(self) -> tuple[Path, Flags]:
        """What IREE alone builds, and with which flags. It overwrites no file that `run` writes."""
        flags, output = self.flags.for_second_build(self._folder), self._new_file(".vmfb")
        run_tool("iree-compile", flags.words, self.model.mlir, output)
        return output, flags

    def _pipelines(self) -> Iterator[tuple[str, ...]]:
        if self._phases and self._options.passes:
            yield self._options.passes
            if self._options.passes == OPTIMIZE.passes:
                yield from filter(None, _FALLBACKS)

    def _finish(self, built: Built, passes: tuple[str, ...], cause: ReshapeError | None) -> Built:
        warnings = list(self._warnings)
        if cause:
            built.lost = Diagnostic("warning", _describe_loss(cause, _FALLBACKS[passes]))
            self._listener.diagnostic(built.lost)
            warnings.append(built.lost.message)
        if built.output and self.flags.builds_module:
            built.manifest = self._manifest(built, warnings)
            append_manifest(built.output, built.manifest)
        return built

    def _manifest(self, built: Built, warnings: list[str]) -> Manifest:
        remarks = [
            x for part in [*built.parts.values()][-1:] for result in part.results for x in result.remarks
        ]
        dispatches = read_dispatches(built.dispatches, remarks) if built.dispatches else []
        functions, features = signatures(self.model, self.flags), cpu_features(self.flags, self.model.mlir)
        return Manifest(functions, features, warnings, dispatches, other_copies(dispatches, remarks))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Puts a failure of IREE alone in the terms of the user's model."""
        try:
            yield
        except CompilerError as error:
            model, printed = self.model, error.printed.removeprefix(self._printed)
            explain = model.explain_failure
            if explain and model.imported and (diagnostics := explain(printed, model.imported)):
                raise InputError(*diagnostics) from None
            advice = release_advice(model.mlir.data, printed, iree_version() or "")
            printed = printed.replace(f"{STDIN}:", f"{model.name}:")
            raise CompilerError(error.summary, printed, advice) from None

    def _attempt(self, source: Source, passes: tuple[str, ...]) -> Built:
        built, (reached, last) = Built(), self.flags.phases
        for number, phase in enumerate(self._phases if passes else []):
            if number:
                self._start_step(2 * number + 1, f"compiling to {phase}")
                is_narrow = built.has_byte_weights and passes == OPTIMIZE.passes
                is_for_cpu = is_narrow and cpu_features(self.flags, self.model.mlir) is not None
                source = self._advance(source, reached, phase, _KEEP_WEIGHTS_NARROW * is_for_cpu)
            self._start_step(2 * number + 2, f"rewriting after {phase}")
            if not (rewritten := self._rewrite(source, passes, phase, built)):
                return built
            source, reached = rewritten, phase
        self._start_step(2 * len(self._phases) + 1, f"compiling to {'a module' if last == 'end' else last}")
        output = self._new_file(".out")
        if passes and reached == last:
            # iree-compile refuses to run no phase at all.
            words = [word for word in self.flags.words if word.lstrip("-").startswith("mlir-")]
            words += ["--emit-bytecode"] * self.flags.is_on("emit-mlir-bytecode")
            self._run("iree-opt", words, source, output)
        else:
            words = self.flags.between(reached, last)
            # Ours would change what the user's own flags print, and where.
            if self.flags.builds_module and not any(x.startswith("mlir-") for x in self.flags.names):
                built.dispatches = Path(mkdtemp(dir=self._folder))
                words += printing_flags(built.dispatches)
            self._run("iree-compile", words, source, output)
        built.output = output
        return built

    def _advance(self, source: Source, reached: str, phase: str, more: Sequence[str] = ()) -> Source:
        if reached == phase:
            return source
        file = self._new_file(".mlirbc")
        self._run(
            "iree-compile", self.flags.after(more).between(reached, phase, to_bytecode=True), source, file
        )
        return Source.of_file(file)

    def _rewrite(self, source: Source, passes: tuple[str, ...], phase: str, built: Built) -> Source | None:
        options = replace(self._options, passes=passes, keeps_remarks=self.flags.builds_module)
        if phase != self._phases[-1]:  # What is left now may still go in a later phase.
            early = _WITHOUT_LAYOUTS if passes == OPTIMIZE.passes else passes  # Kernels are made last.
            options = replace(options, passes=early, explain=False, graph=None, keeps_remarks=False)
        if options.stats or options.prove:
            self._listener.text(f"after {phase}:")
        part = built.parts[phase] = Rewriter(options, self._listener).process(source, self.model.mlir)
        module, part.module, part.workloads = part.module, None, []
        if not (module and part.succeeded):
            return None
        built.driver, built.has_byte_weights = runtime_driver(module), has_byte_weights(module)
        with open(file := self._new_file(".mlirbc"), "wb") as stream:
            module.operation.write_bytecode(stream)
        self._discard(source)
        return Source.of_file(file)

    def _run(self, tool: str, words: list[str], source: Source, output: Path) -> None:
        printed = run_tool(tool, words, source, output)
        # Each step repeats the warnings about the flags.
        if new := printed.removeprefix(self._printed).rstrip():
            self._listener.text(new)
        self._printed = self._printed or printed
        self._discard(source)

    def _discard(self, source: Source) -> None:
        """Each step's file holds all the weights. Another attempt starts from `lowered`."""
        if source is not self.model.mlir and source is not self.lowered:
            Path(source.name).unlink()

    def _new_file(self, suffix: str) -> Path:
        """iree-compile names the files that it dumps after its input."""
        return Path(mkdtemp(dir=self._folder), Path(self.model.name).stem + suffix)

    def _start_step(self, number: int, activity: str) -> None:
        self._listener.progress(f"[{number}/{2 * len(self._phases) + 1}] {activity}")


def _describe_loss(cause: ReshapeError, result: str) -> str:
    failure = "iree-compile failed after the rewrite" if isinstance(cause, CompilerError) else "a pass failed"
    reason = f"{failure}: {cause.diagnostics[0].message}"
    return f"the model is built {result}, and may run several times slower, since {reason}"
