"""The one check for a package that an extra brings, and the remedy when it is missing."""

from __future__ import annotations

import re
import sys
from importlib import import_module

from ._errors import MissingExtraError


def release(version: str) -> tuple[int, ...]:
    """A version's first two numbers."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def require(
    module: str, needed_by: str, *, extra: str | None = None, at_least: str | None = None
) -> None:
    """Import an optional package, or raise a `MissingExtraError` that says how to get it.

    needed_by: What the user asked for, such as ``"to_hf()"``.
    extra: The extra that brings the package. By default, ``seqtok-core[MODULE]``.
    at_least: The oldest version that will do.
    """
    try:
        found = sys.modules.get(module) or import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:  # it is there but broken, and its own error says how
            raise
        problem = f"{needed_by} needs {module}, which is not installed."
    else:
        if at_least is None or release(found.__version__) >= release(at_least):
            return
        problem = f"{needed_by} needs {module} {at_least} or later, not {found.__version__}."
    # An installer finds the extra in our installed package, so this works without an index.
    extra = extra or f"seqtok-core[{module}]"
    raise MissingExtraError(
        f'{problem} In this environment, run: pip install "{extra}"', name=module
    )
