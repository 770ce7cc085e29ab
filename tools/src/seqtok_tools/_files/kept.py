"""Gives the kept columns one schema over all of a job's tables, and brings each block to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from .block import Block, Columns, FileError
from .formats import named
from .lines import Array, as_arrow
from .stream import Input
from .tables.cells import Evidence, converted, is_text

Blocks = Callable[[Input], Iterator[Block]]
Table = tuple[Input, Blocks]
"""A file, and what reads it."""


def schema_of(tables: Sequence[Table], names: Sequence[str]) -> Any:
    """Text tables are read to their ends, so no later cell can contradict the schema."""
    written = {name: Evidence() for name in names}
    stored: dict[str, dict[Any, str]] = {name: {} for name in names}  # a file for each type
    for source, blocks in tables:
        with named(source):
            for block in blocks(source):
                assert block.columns is not None
                cells, delimiter = block.columns
                if delimiter is None:
                    for name in names:
                        stored[name].setdefault(_plain(cells[name].type), source.name)
                    break
                for name in names:
                    written[name].add(cells[name], block.inputs, delimiter)
    schema = pa.schema({name: _common(name, written[name].type, stored[name]) for name in names})
    if any(_are_mixed(written[name].type, stored[name]) for name in names):
        _rehearse(tables, schema)
    return schema


def conformed(columns: Columns, schema: Any, rows: Array | None = None) -> list[Any]:
    """A block's columns with the schema's types, for all of its records or those at ``rows``."""
    arrays = []
    for field in schema:
        cells = columns.cells[field.name]
        try:
            array = converted(cells, field.type) if columns.delimiter else cells.cast(field.type)
        except pa.ArrowException as error:
            problem = f"the column {field.name!r} cannot be kept as {field.type} ({error})."
            raise FileError(problem) from error
        if rows is not None and len(rows) < len(array):
            array = array.take(as_arrow(rows))
        arrays.append(array)
    return arrays


def _plain(kind: Any) -> Any:
    """The type of the values themselves: a batch of a shard is read with no dictionary."""
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct({field.name: _plain(field.type) for field in kind})
    if pa.types.is_map(kind):
        return pa.map_(_plain(kind.key_type), _plain(kind.item_type))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain(kind.value_type), kind.list_size)
    if pa.types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    if pa.types.is_list(kind):
        return pa.list_(_plain(kind.value_type))
    return {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(kind, kind)


def _common(name: str, written: Any, stored: dict[Any, str]) -> Any:
    """The type that holds the text tables' cells and the Parquet files' values."""
    if not stored and written == pa.null():
        return pa.string()
    if any(map(is_text, stored)):
        written = pa.string()
    places = {written: "the CSV or TSV input"} | stored
    try:
        schemas = [pa.schema({name: kind}) for kind in places]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException as error:
        found = " and ".join(f"{kind} in {at}" for kind, at in places.items() if kind != pa.null())
        raise FileError(f"The column {name!r} holds {found}. Give it one type.") from error


def _are_mixed(written: Any, stored: dict[Any, str]) -> bool:
    return len({written, *stored} - {pa.null()}) > 1


def _rehearse(tables: Sequence[Table], schema: Any) -> None:
    """Fail now if a value does not fit the type that the files have in common."""
    for source, blocks in tables:
        with named(source):
            for block in blocks(source):
                assert block.columns is not None
                conformed(block.columns, schema)
