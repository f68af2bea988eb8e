"""Turns the spellings that iree-opt takes into those that click takes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import click

from iree_reshape.support.booleans import BOOLEANS
from iree_reshape.support.errors import UsageError

PASS_AS_FLAG = "--"
"""Stands before the value of a `--pass` that was written as a flag, and so may be a misspelt one."""

_INPUT_OR_OUTPUT = re.compile(r"-$|-o(?!ptimize\b)")


def options_by_name(command: click.Command) -> dict[str, click.Option]:
    options = (x for x in command.get_params(click.Context(command, **command.context_settings)))
    return {name: option for option in options if isinstance(option, click.Option) for name in option.opts}


def respell(word: str, options: Mapping[str, click.Option]) -> list[str] | None:
    """One of `options`, also as `-flag`, `-o=FILE` or `--flag=false`. None for any other word."""
    name, equals, value = word.partition("=")
    name = next((known for known in (name, f"-{name}", name[1:]) if known in options), "")
    if not name:
        return None
    option = options[name]
    if isinstance(option.flag_value, str):
        return [f"{name}={value if equals else option.flag_value}"]
    if not equals:
        return [name]
    if not option.is_flag:
        return [name, value]
    if value.lower() not in BOOLEANS:
        raise UsageError(f"{name} takes true or false, not '{value}'")
    return [name] if BOOLEANS[value.lower()] else []


def with_value(spelled: list[str], options: Mapping[str, click.Option], rest: Iterator[str]) -> list[str]:
    """Adds the next word if the option still lacks its value, which may itself look like a flag."""
    lacks_value = len(spelled) == 1 and spelled[0] in options and not options[spelled[0]].is_flag
    return [*spelled, *islice(rest, int(lacks_value))]


def normalize(words: Sequence[str], command: click.Command) -> list[str]:
    """A flag that `command` lacks is taken for a pass: `--NAME='a b=1'` is `--pass='NAME{a b=1}'`."""
    options, rest, found = options_by_name(command), iter(words), []
    for word in rest:
        if word == "--":
            found += [word, *rest]
        elif (spelled := respell(word, options)) is not None:
            found += with_value(spelled, options, rest)
        elif word.startswith("-") and not _INPUT_OR_OUTPUT.match(word):
            name, _, settings = word.lstrip("-").partition("=")
            found += ["--pass", f"{PASS_AS_FLAG}{name}{{{settings}}}"]
        else:
            found.append(word)
    return found
