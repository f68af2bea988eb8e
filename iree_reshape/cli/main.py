import sys

import click

from iree_reshape.bindings import stop_importing_dialect_modules
from iree_reshape.errors import ReshapeError
from iree_reshape.passes.registry import parse_pass
from iree_reshape.pipeline import run_pass
from iree_reshape.reading.parse import new_context, parse
from iree_reshape.reading.source import SPLIT_MARKER, Source


@click.command()
@click.argument("path", default="-")
@click.option("-o", "output", default="-")
@click.option("--pass", "specs", multiple=True)
@click.option("--split-input-file", is_flag=True)
@click.option("--allow-unregistered-dialect", is_flag=True)
@click.option("--mlir-print-local-scope", "use_local_scope", is_flag=True)
@click.option("--mlir-print-op-generic", "print_generic_op_form", is_flag=True)
@click.option("--mlir-print-debuginfo", "enable_debug_info", is_flag=True)
def main(
    path: str,
    output: str,
    specs: tuple[str, ...],
    split_input_file: bool,
    allow_unregistered_dialect: bool,
    **print_flags: bool,
) -> None:
    stop_importing_dialect_modules()
    printed = []
    try:
        passes = [parse_pass(spec) for spec in specs]
        source = Source.read(path)
        for part in source.split() if split_input_file else [source]:
            module = parse(part, new_context(allow_unregistered_dialects=allow_unregistered_dialect))
            for pass_ in passes:
                run_pass(pass_, module)
            printed.append(module.operation.get_asm(binary=True, assume_verified=True, **print_flags))
    except ReshapeError as error:
        if error.__cause__:
            raise
        sys.exit("\n".join(map(str, error.diagnostics)))
    with click.open_file(output, "wb") as file:
        file.write((b"\n" + SPLIT_MARKER + b"\n").join(printed) + b"\n")
