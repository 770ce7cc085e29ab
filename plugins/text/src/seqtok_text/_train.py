"""Trains a vocabulary on texts, text files or FASTA files, streaming them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

import seqtok

RECIPES = ("bert", "bpe", "unigram")
_FILE_NAME = re.compile(r"\S+\.(txt|raw|md|fa|fas|fasta|fna|faa|gz|bz2|xz|zst)")
_RESIDUES = re.compile(r"[A-Za-z*.-]+|([A-Za-z]{10} )+[A-Za-z*]*")
_PIECE = 1000  # a trainer takes far too long over a whole chromosome as one word


def train(files_or_texts: Any, recipe: str = "bert", vocab_size: int = 30522) -> seqtok.Tokenizer:
    """A ``text`` tokenizer trained on a path, several paths, or any iterable of strings."""
    from ._recipes import SPECIALS, add_template, untrained

    if recipe not in RECIPES:
        raise seqtok.OptionError(f"recipe must be one of {RECIPES}, not {recipe!r}.")
    if type(vocab_size) is not int or not len(SPECIALS) < vocab_size <= 1 << 24:
        raise seqtok.OptionError(f"vocab_size must be from 6 to {1 << 24}, not {vocab_size!r}.")
    texts, sequences = _texts(files_or_texts)
    backend, trainer = untrained(recipe, sequences, vocab_size)
    failures: list[Exception] = []

    def guarded() -> Iterator[str]:  # an error raised inside the trainer would lose its type
        try:
            for index, text in enumerate(texts):
                if not isinstance(text, str):
                    raise seqtok.InvalidInputError(f"{text!r:.60} is not text.", index=index)
                yield text
        except Exception as error:
            failures.append(error)

    try:
        backend.train_from_iterator(guarded(), trainer)
    except Exception as error:  # tokenizers raises nothing narrower
        failures.append(seqtok.InvalidInputError(f"Training failed: {error}"))
    if failures:
        raise failures[0]
    return seqtok.get("text", source=add_template(backend))


def _texts(given: Any) -> tuple[Iterable[Any], bool]:
    """What to train on, and whether it is sequences from FASTA."""
    alone = isinstance(given, (str, os.PathLike))
    items = iter([given] if alone else given)
    first = next(items, None)
    if first is None:
        raise seqtok.InvalidInputError("There is nothing to train on.")
    named = isinstance(first, str) and (os.path.isfile(first) or _FILE_NAME.fullmatch(first))
    if not (alone or named or isinstance(first, os.PathLike)):
        return chain([first], items), False
    paths = [Path(path) for path in (first, *items)]
    kinds = set(map(_is_fasta, paths))
    if len(kinds) > 1:
        raise seqtok.InvalidInputError("Some of the files are FASTA and some are text.")
    sequences = kinds.pop()
    return chain.from_iterable(map(_pieces if sequences else _lines, paths)), sequences


def _lines(path: Path) -> Iterator[str]:
    with seqtok.open_file(path) as file:
        yield from filter(None, (line.rstrip("\n") for line in file.lines()))


def _is_fasta(path: Path) -> bool:
    """Whether a file is sequences, and not prose, in which a line may start with > too."""
    with seqtok.open_file(path) as file:
        opening = islice(file.lines(strict=False, longest=1 << 16), 50)
        lines = [line for line in map(str.strip, opening) if line and line[0] not in ";#!"]
    if not lines:
        raise seqtok.InvalidInputError(f"{path} has nothing to train on.")
    is_fastq = lines[0].startswith("@") and any(line.startswith("+") for line in lines[2:])
    if (is_fastq and _RESIDUES.fullmatch(lines[1])) or {".csv", ".tsv"} & {*path.suffixes}:
        raise seqtok.InvalidInputError(f"{path} is FASTQ or a table. Train on FASTA or plain text.")
    headers = [i for i, line in enumerate(lines) if line.startswith(">")]
    body = [line for line in lines[headers[0] :] if line[0] != ">"] if headers else []
    return bool(body) and all(map(_RESIDUES.fullmatch, body))


def _pieces(path: Path) -> Iterator[str]:
    if not find_spec("seqtok_tools"):
        raise seqtok.SeqtokError(f"To train on the FASTA file {path}, install seqtok-tools.")
    from seqtok_tools import read

    for record in read(path):
        sequence = record.sequence.removesuffix("*")
        yield from (sequence[at : at + _PIECE] for at in range(0, len(sequence), _PIECE))
