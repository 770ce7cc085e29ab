"""Respells advice about Python arguments for the command line, and leaves the user's text alone."""

from __future__ import annotations

import copy
import os
import re
import sys

import seqtok

_SWITCHES = ("any_kind", "overwrite", "skip_invalid")
_FLAGS = ("column", "format", "keep")
_OPTIONS = ("genetic_code", "invalid", "kind", "source", "token", "trim")
# An apostrophe, as in "a file's" or "the 3' end", opens no quotation.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Advice is a whole word, and its value is a Python literal or is left out.
_ADVICE = (
    r"(?<![^\s(])(?<!--option )"
    rf"(?P<name>{'|'.join([*_SWITCHES, *_FLAGS, *_OPTIONS, 'plugins'])})="
    rf"(?P<value>True|False|\d+|{_QUOTED}|\[{_QUOTED}(?:, {_QUOTED})*\]|)"
    r"(?=\)?[.,;:]?(?:\s|$))"
)


def message_of(error: BaseException) -> str:
    """An error as the command reports it."""
    if isinstance(error, seqtok.InvalidInputError):
        respelt = copy.copy(error)  # only its problem holds advice: the rest says where
        respelt.problem = as_flags(error.problem)
        return str(respelt)
    if isinstance(error, seqtok.SeqtokError):
        return as_flags(str(error))
    return str(error) or "out of memory"


def as_flags(message: str) -> str:
    """Respell what is neither in quotes nor part of a path that the command was given."""
    kept = [*map(re.escape, _paths_like_advice()), _QUOTED]
    return re.sub("|".join([*kept, _ADVICE]), _respell, message)


def _paths_like_advice() -> list[str]:
    values = {text for word in sys.argv[1:] for text in (word, word.partition("=")[2])}
    paths = {os.path.normpath(text) for text in values if "=" in text and os.path.exists(text)}
    return sorted(paths | set(map(os.path.abspath, paths)), key=len, reverse=True)


def _respell(match: re.Match[str]) -> str:
    name, value = match["name"], match["value"]
    if name in _SWITCHES and value == "True":
        return "--" + name.replace("_", "-")
    if name in _FLAGS:
        return f"--{name} {_bare(value)}".rstrip()
    if name in _OPTIONS:
        return f"--option {name}={_bare(value)}"
    if name == "plugins":
        addons = re.findall(_QUOTED, value)
        return " ".join(f"--plugin {_bare(addon)}" for addon in addons) or "--plugin"
    return match[0]


def _bare(value: str) -> str:
    """A literal without its quotes, where a shell needs none."""
    return value[1:-1] if re.fullmatch(r"'[\w-]+'", value) else value
