"""Writes to the terminal. What came from a file is shown, never obeyed."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

import click

_FLAGS = {
    r"\b(any_kind|overwrite|skip_invalid)=True": lambda m: "--" + m[1].replace("_", "-"),
    r"\b(column|format)=": lambda m: f"--{m[1]}",
    r"\b(invalid|kind|trim)='?(\w+)'?": lambda m: f"--option {m[1]}={m[2]}",
    r"\bsource= ": lambda m: "--option source= ",
}


def printable(text: str) -> str:
    """Text with its control characters, line ends included, written as escapes."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def say(line: str, err: bool = False) -> None:
    click.echo(printable(line), err=err)


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say_table(rows: Mapping[str, Any]) -> None:
    width = max(map(len, rows), default=0)
    for label, value in rows.items():
        say(f"{label:<{width}}  {value:,}" if type(value) is int else f"{label:<{width}}  {value}")


def as_flags(message: str) -> str:
    """Advice about Python arguments, in the command line's spelling."""
    for pattern, flag in _FLAGS.items():
        message = re.sub(pattern, flag, message)
    return message


def place(entry: Mapping[str, Any]) -> str:
    """Where a record's symbol is, and what about it."""
    where = f"{entry['file']}, record {entry['record']} ({entry['id'][:80]!r})"
    where += f", position {entry['position']}" if entry["position"] else ""
    return f"{where}: {as_flags(entry.get('problem') or repr(entry['symbol']))}"
