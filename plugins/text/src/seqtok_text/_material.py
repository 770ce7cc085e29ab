"""Reads what a vocabulary is to be trained on, and tells sequences from free text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import Any

import seqtok

_FILE_NAME = re.compile(r"\S+\.(txt|raw|md|fa|fas|fasta|fna|faa|fq|fastq|[ct]sv|gz|bz2|xz|zst)")
_RESIDUES = re.compile(r"[A-Za-z*.-]+|([A-Za-z]{10} )+[A-Za-z*]*")
_TABLES = {".csv", ".tsv", ".parquet"}
_ANNOTATED = {".a2m", ".a3m", ".sto", ".stk", ".gb", ".gbk", ".gbff"}
_OPENING = 50  # items or lines, to judge by


def material_of(given: Any) -> tuple[Iterable[Any], bool]:
    """The texts, and whether they are sequences."""
    alone = isinstance(given, (str, os.PathLike))
    if isinstance(given, str) and not os.path.exists(given) and _are_sequences([given]):
        return [given], True
    items = map(_unwrapped, [given] if alone else given)
    opening = list(islice(items, _OPENING))
    if not opening:
        raise seqtok.InvalidInputError("There is nothing to train on.")
    first = opening[0]
    named = isinstance(first, str) and (os.path.isfile(first) or _FILE_NAME.fullmatch(first))
    if not (alone or named or isinstance(first, os.PathLike)):
        return chain(opening, items), _are_sequences(opening)
    paths = [Path(path) for path in (*opening, *items)]
    kinds = set(map(_holds_sequences, paths))
    if len(kinds) > 1:
        raise seqtok.InvalidInputError("Some of the files hold sequences and some hold text.")
    are_sequences = kinds.pop()
    return chain.from_iterable(map(_sequences if are_sequences else _lines, paths)), are_sequences


def _unwrapped(item: Any) -> Any:
    return item.__seqtok_input__() if hasattr(item, "__seqtok_input__") else item


def _are_sequences(texts: list[Any], least_length: int = 20) -> bool:
    """Words are spelt with amino acids too, so proteins must be in upper case, and longer."""
    starts = (text[:10_000] for text in texts if isinstance(text, str))
    every_line = [line for start in starts for line in start.strip().splitlines()]
    lines = list(filter(_RESIDUES.fullmatch, every_line))
    if 2 * len(lines) <= len(every_line):  # a few bad ones are errors later, and no prose
        return False
    joined = "".join(lines)
    is_protein = joined.isupper() and median(map(len, lines)) >= least_length
    return is_protein or seqtok.sequences.is_surely_dna(joined)


def _lines(path: Path) -> Iterator[str]:
    with seqtok.open_file(path) as file:
        yield from filter(None, (line.rstrip("\n") for line in file.lines()))


def _holds_sequences(path: Path) -> bool:
    """Whether a file is sequences, and not prose, in which a line may start with > too."""
    if _ANNOTATED & {*path.suffixes}:
        return True
    if _TABLES & {*path.suffixes}:
        if not _are_sequences(list(islice(_sequences(path), _OPENING)), least_length=1):
            raise seqtok.InvalidInputError(f"{path} is a table, but not of sequences.")
        return True
    with seqtok.open_file(path) as file:
        opening = islice(file.lines(strict=False, longest=1 << 16), _OPENING)
        lines = [line for line in map(str.strip, opening) if line and line[0] not in ";#!"]
    if not lines:
        raise seqtok.InvalidInputError(f"{path} has nothing to train on.")
    if lines[0].startswith("@") and any(line.startswith("+") for line in lines[2:]):
        return bool(_RESIDUES.fullmatch(lines[1]))
    if headers := [i for i, line in enumerate(lines) if line.startswith(">")]:
        body = [line for line in lines[headers[0] :] if line[0] != ">"]
        residues = list(filter(_RESIDUES.fullmatch, body))
        is_bare = len(headers) == len(lines)
        has_long_lines = bool(residues) and median(map(len, residues)) >= 20
        all_residues = bool(body) and residues == body
        return is_bare or all_residues or (has_long_lines and 2 * len(residues) > len(body))
    return lines[0].startswith("LOCUS  ") or _are_sequences(lines)


def _sequences(path: Path) -> Iterator[str]:
    if not find_spec("seqtok_tools"):
        raise seqtok.SeqtokError(f"To train on the sequences of {path}, install seqtok-tools.")
    from seqtok_tools import read

    return (record.sequence for record in read(path))
