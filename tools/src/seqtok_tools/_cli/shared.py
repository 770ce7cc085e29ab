"""The arguments that several subcommands take."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

_ALWAYS_TEXT = ("source", "revision", "subfolder", "token")  # a commit may be all digits


def _parse(_context: object, _parameter: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    options = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:  # which is not repeated, as it could be a token
            raise click.BadParameter("Write it as KEY=VALUE.")
        if key == "plugins":
            raise click.BadParameter("Name an add-on with --plugin.")
        options[key] = text if key in _ALWAYS_TEXT else _value(text)
    return options


def _value(text: str) -> Any:
    """A flag, a whole number, none or a JSON object, and otherwise the text itself."""
    literal = text.lower().replace("none", "null")
    if literal in ("true", "false", "null"):
        return json.loads(literal)
    if text.isascii() and text.isdigit():
        return int(text)
    if text.startswith('{"'):
        with suppress(ValueError):
            return json.loads(text)
    return text


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
tokenizer = stacked(
    click.argument("name", metavar="TOKENIZER"),
    click.option(
        "--option",
        "options",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_parse,
        help="An option of seqtok.get, such as revision=main. May be repeated.",
    ),
    click.option(
        "--plugin",
        "plugins",
        metavar="NAME",
        multiple=True,
        help="An add-on to use with the tokenizer. May be repeated.",
    ),
)
files = stacked(
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option(
        "--format", help="fasta, fastq, a3m, csv, tsv, parquet or lines. [default: by content]"
    ),
    click.option("--column", help="A table's column of sequences."),
    click.option("--any-kind", is_flag=True, help="Take DNA for a protein model, or the reverse."),
)
