"""Writes to the terminal. What came from a file is shown, never obeyed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import click

from .advice import as_flags


def printable(text: str) -> str:
    """Text with its control characters, line ends included, written as escapes."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def say(line: str, err: bool = False) -> None:
    click.echo(printable(line), err=err)


def say_json(value: Any, err: bool = False) -> None:
    click.echo(json.dumps(value, indent=2), err=err)


def say_table(rows: Mapping[str, Any], err: bool = False) -> None:
    width = max(map(len, rows), default=0)
    for label, value in rows.items():
        shown = f"{value:,}" if type(value) is int else value
        say(f"{label:<{width}}  {shown}", err)


def record_of(entry: Mapping[str, Any]) -> str:
    name = "" if entry["id"] is None else f" ({entry['id'][:80]!r})"
    return f"{entry['file']}, record {entry['record']}{name}"


def place(entry: Mapping[str, Any]) -> str:
    """Where a record's symbol is, and what about it."""
    position = f", position {entry['position']}" if entry["position"] else ""
    what = as_flags(entry["problem"]) if entry.get("problem") else repr(entry["symbol"])
    return f"{record_of(entry)}{position}: {what}"
