"""`align_labels`: a tokenizer's call, with a label for each token from one for each residue."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged

from .._positions import ResidueMap, prepared_texts
from .._tokenizers import AnyTokenizer, as_tokenizer
from .arrays import Array
from .label_reduction import token_labels
from .label_values import Classes, read_labels

Reduce = Literal["majority", "mean", "first"]
_RESIDUE = re.compile(rf"{seqtok.BRACKETED}|[A-Za-z*]")


class Labelling(NamedTuple):
    """How labels are read, and how a token of several residues gets one."""

    classes: Classes | None
    reduce: Reduce | None

    def of_tokens(
        self, tok: seqtok.Tokenizer, positions: ResidueMap, labels: Sequence[Any], texts: Any
    ) -> Array:
        """A label for each token of the map. ``texts`` are its rows' own, if they are known."""
        if len(labels) != len(positions.rows):
            raise InvalidInputError(
                f"There are {len(labels)} rows of labels for {len(positions.rows)} sequences."
            )
        values = read_labels(labels, self.classes)
        if (values.lengths != positions.counts).any():
            values = _of_kept_residues(tok, positions, values, texts)
        return token_labels(positions, values.ids, self.reduce)


def _of_kept_residues(
    tok: seqtok.Tokenizer, positions: ResidueMap, labels: Ragged, texts: Any
) -> Ragged:
    """Drops the labels of residues that were trimmed, and refuses any other misfit."""
    skips = np.zeros(len(labels), np.int64)
    texts = None if texts is None else prepared_texts(tok, texts, len(labels))
    is_trimmed = bool(tok.spec.options.get("trim"))
    for index in (labels.lengths != positions.counts).nonzero()[0].tolist():
        before, after = _trimmed(tok, texts and texts[index])
        wanted = before + positions.counts[index] + after
        if labels.lengths[index] != wanted:
            raise InvalidInputError(
                f"there are {labels.lengths[index]} labels for {wanted} residues. Give one for "
                "each residue, and none for a marker, a chain break or a closing '*'."
                + " Give none for trimmed bases either, or pass whole texts."
                * (texts is None and is_trimmed),
                index=index,
            )
        skips[index] = before
    return Ragged.gather(labels.ids, labels.starts + skips, positions.counts)


def _trimmed(tok: seqtok.Tokenizer, text: Any) -> tuple[int, int]:
    """How many letters of a text come before its first token, and after its last."""
    if text is None or tok.spec.k == 1:
        return 0, 0
    starts, ends = tok.spans(text)
    outside = (text[: starts[0]], text[ends[-1] :]) if len(starts) else (text, "")
    return sum(map(str.isalpha, outside[0])), sum(map(str.isalpha, outside[1]))


def as_rows(column: Any) -> Sequence[Any]:
    """A column of sequences or labels as something to index from 0."""
    if isinstance(column, (list, tuple)):
        return column
    if isinstance(column, str):
        return [column]
    if not isinstance(column, Iterable):
        raise InvalidInputError(f"Labels are one for each residue, not {column!r}.")
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def labels_by_sequence(labels: Any, count: int) -> Sequence[Any]:
    """A row of labels for each of ``count`` sequences. A lone sequence's need not be in a list."""
    rows = as_rows(labels)
    if count == 1 and not isinstance(labels, str):
        is_nested = len(rows) == 1 and (isinstance(rows[0], str) or np.ndim(rows[0]) > 0)
        return rows if is_nested else [labels if hasattr(labels, "ndim") else rows]
    return rows


def _holds_pairs(seqs: Any, options: seqtok.CallOptions) -> bool:
    if options.get("is_split_into_words") or not isinstance(seqs, (list, tuple)) or not seqs:
        return False
    return type(seqs[0]) in (list, tuple)


def _halves(pairs: Any, what: str) -> list[Any]:
    pairs = as_rows(pairs)
    for index, pair in enumerate(pairs):
        if not isinstance(pair, (list, tuple)) or len(pair) != 2:
            raise InvalidInputError(f"a pair of sequences takes a pair of {what}.", index=index)
    return list(zip(*pairs, strict=True))


def _joined(texts: Sequence[str], firsts: Sequence[Any], seconds: Sequence[Any]) -> list[Any]:
    """Each pair's labels as one row. ``texts`` are the pairs' first halves."""
    if not len(texts) == len(firsts) == len(seconds):
        raise InvalidInputError(f"Give labels for both halves of each of the {len(texts)} pairs.")
    for index, (text, labels) in enumerate(zip(texts, firsts, strict=True)):
        if len(labels) != (residues := len(_RESIDUE.findall(text))):
            problem = f"the first half has {len(labels)} labels for {residues} residues."
            raise InvalidInputError(problem, index=index)
    return [[*first, *second] for first, second in zip(firsts, seconds, strict=True)]


def align_labels(
    tok: AnyTokenizer,
    seqs: Any,
    labels: Any,
    *,
    classes: Classes | None = None,
    reduce: Reduce | None = None,
    text_pair: Any = None,
    labels_pair: Any = None,
    **options: Unpack[seqtok.CallOptions],
) -> seqtok.Batch:
    """``tok(seqs, **options)`` plus ``labels``, which are -100 where there is no residue.

    seqs: A sequence or a batch of them.
    labels: For each sequence, one label a residue: a string of classes, names or numbers.
    classes: The classes in order, such as ``"CEH"``, or a mapping to their numbers.
    reduce: For a token of several residues: ``"majority"`` (the default; the first wins a tie),
        ``"mean"`` (the default for floats) or ``"first"``.
    text_pair, labels_pair: The second halves of pairs, unless both come as tuples of two.
    options: Those of a tokenizer's call.
    """
    tok = as_tokenizer(tok)
    seqs = list(seqs) if isinstance(seqs, Iterator) else seqs
    if (text_pair is None) != (labels_pair is None):
        raise seqtok.OptionError("text_pair and labels_pair go together.")
    if text_pair is not None:
        texts, sides = [seqs, text_pair], [labels, labels_pair]
    elif _holds_pairs(seqs, options):
        texts, sides = _halves(seqs, "texts"), _halves(labels, "rows of labels")
    else:
        texts, sides = [seqs], [labels]
    labelling, is_joined = Labelling(classes, reduce), len(sides) == 2 and tok.spec.pair is None

    def labels_from(ids: Ragged, side: int) -> Array:
        rows = labels_by_sequence(sides[side], len(ids))
        if is_joined:  # the tokenizer has made one text of each pair
            rows = _joined(as_rows(texts[0]), rows, labels_by_sequence(sides[1], len(ids)))
        own = None if is_joined or options.get("is_split_into_words") else texts[side]
        return labelling.of_tokens(tok, ResidueMap.of_texts(tok, own, ids), rows, own)

    call: dict[str, Any] = {"labels_from": labels_from, **options}
    return tok(seqs, text_pair, **call)
