"""The columns that a job keeps: their names, their schema, and its form in a manifest."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from seqtok import OptionError

from .layout import OWN_COLUMNS
from .plan import Piece


def names_to_keep(keep: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name or several, each once."""
    if keep is None:
        return ()
    names = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise OptionError(f"keep takes the names of columns, not {name!r}.")
        if name in OWN_COLUMNS:
            raise OptionError(
                f"The column {name!r} cannot be kept: every record has its own {name!r}. "
                "Leave it out, or rename it in the table."
            )
    return tuple(dict.fromkeys(sorted(names) if isinstance(keep, (set, frozenset)) else names))


def kept_schema(files: Iterable[Piece], names: Sequence[str]) -> Any:
    """One schema for the kept columns of all the files, or ``None`` if none are kept."""
    if not names:
        return None
    from .._files.kept import schema_of

    return schema_of([(file.source, file.reading.blocks) for file in files], names)


def describe(kept: Any) -> dict[str, Any]:
    """A manifest's fields for the kept columns. It has none if there are none."""
    if not kept:
        return {}
    return {"columns": _listed(kept), "schema": b64encode(kept.serialize()).decode()}


def stored_schema(manifest: Mapping[str, Any]) -> Any:
    """The schema of a manifest's kept columns, or ``None``."""
    if "columns" not in manifest:
        return None
    try:
        kept = pa.ipc.read_schema(pa.py_buffer(b64decode(manifest["schema"])))
    except (pa.ArrowException, OSError) as error:
        raise ValueError("its schema cannot be read") from error
    if _listed(kept) != manifest["columns"]:
        raise ValueError("its schema does not match its list of columns")
    return kept


def _listed(kept: Any) -> list[dict[str, str]]:
    return [{"name": field.name, "type": str(field.type)} for field in kept]
