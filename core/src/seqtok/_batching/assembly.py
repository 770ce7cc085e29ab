"""From each input's own ids to the model's rows: truncation, then the template."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._errors import InvalidInputError, OptionError, warn_length
from .._spec import Spec
from .._template import Part
from .batch import IGNORED, Batch, Labeller
from .markers import Markers, Openings
from .options import Options, template_for
from .output import Output
from .truncation import Cut, crops, overflow, shares

IDS, LABELS = "input_ids", "labels"
_BLANKS = {IDS: None, LABELS: IGNORED}
"""What a field holds at a token that the input did not have. It is 0 in any other."""
Side = dict[str, Ragged]
"""Half of a pair, or a whole input: its `IDS`, any `LABELS`, and fields of two numbers an id."""


class Assembly:
    """One batch's finished rows, in `ids`. ``pieces`` are to be taken instead of whole rows."""

    def __init__(
        self, spec: Spec, sides: list[Side], options: Options, pieces: Cut | None = None
    ) -> None:
        self._spec, self._options = spec, options
        self._parts: Sequence[Part] = template_for(spec, len(sides) == 2).parts
        if not options.specials:
            self._parts = [part for part in self._parts if part.sequence is not None]
        if spec.aligned:
            _check_alignment(sides[0][IDS].lengths)
        if spec.markers and len(sides) == 2:  # or the second half would continue the first
            sides = [_opened(side, Markers(spec, side[IDS]).missing()) for side in sides]
        if pieces is not None:
            sides = [self._cut(sides[0], pieces)]
        self._origins = np.arange(len(sides[0][IDS]))
        self._sides = self._truncated(sides) if options.truncation else sides
        self.ids = self._fill(IDS)
        check_length(spec, self.ids, options)

    def _truncated(self, sides: list[Side]) -> list[Side]:
        spec, options = self._spec, self._options
        budget = (options.limit or 0) - len(self._parts) + len(sides)
        if len(sides) == 1 and sides[0][IDS].longest <= budget:
            return sides
        lengths = [side[IDS].lengths for side in sides]
        kept = shares(lengths, budget, options)
        if options.overflow:
            moving = int(options.truncation == "only_second")
            first = Markers(spec, sides[moving][IDS]).first() if spec.markers else lengths[moving]
            windows = overflow(lengths[moving], kept[moving], first, options)
            self._origins = rows = windows.rows
            cuts = [Cut(rows, rows * 0, whole[rows]) for whole in lengths]
            cuts[moving] = windows
        else:
            cuts = crops(lengths, kept, options, spec.aligned)
        return list(map(self._cut, sides, cuts))

    def _cut(self, side: Side, cut: Cut) -> Side:
        rows, skips, lengths = cut
        openings = None
        if self._spec.markers and skips.any():
            given_up, openings = Markers(self._spec, side[IDS]).lost(*cut)
            skips, lengths = skips + given_up, lengths - given_up
        starts = side[IDS].starts[rows] + skips
        side = {key: Ragged.gather(field.ids, starts, lengths) for key, field in side.items()}
        return side if openings is None else _opened(side, openings)

    def _fill(self, key: str) -> Ragged:
        """The template around a field."""
        if len(self._parts) == 1:
            return self._sides[0][key]
        return Ragged.side_by_side([self._content(part, key) for part in self._parts])

    def _content(self, part: Part, key: str) -> Ragged | int:
        if part.sequence is not None:
            return self._sides[part.sequence][key]
        blank = _BLANKS.get(key, 0)
        return part.id if blank is None else blank

    def _labels(self, output: Output) -> Any:
        if len(self._sides) == 2:
            return output.labels(self._fill(LABELS))
        head, tail, _ = self._options.frame  # which need no copy: they look like the padding
        return output.labels(self._sides[0][LABELS], len(head), len(tail))

    def _by_part(self, value_of: Callable[[Part], int]) -> Ragged:
        """For each token, a value for the part of the template that it belongs to."""
        counts = np.ones((len(self.ids), len(self._parts)), np.int64)
        for column, part in enumerate(self._parts):
            if part.sequence is not None:
                counts[:, column] = self._sides[part.sequence][IDS].lengths
        values = np.array(list(map(value_of, self._parts)), np.uint8)
        return self.ids.with_ids(np.tile(values, len(counts)).repeat(counts.ravel()))

    def batch(self) -> Batch:
        """Every field that the options ask for."""
        options = self._options
        output = Output(self._spec, options, self.ids)
        batch = output.batch()
        if options.type_ids:
            batch["token_type_ids"] = output.field(self._by_part(lambda part: part.type_id), 0)
        if options.special_mask:
            is_special = self._by_part(lambda part: part.sequence is None)
            batch["special_tokens_mask"] = output.field(is_special, 1)
        for key in list(self._sides[0])[1:]:
            batch[key] = self._labels(output) if key == LABELS else output.pairs(self._fill(key))
        if options.lengths:
            batch["length"] = output.widen(np.array([len(row) for row in batch[IDS]], int))
        if options.overflow:
            batch["overflow_to_sample_mapping"] = output.widen(self._origins)
        return batch


def with_labels(side: Side, labeller: Labeller | None, number: int) -> Side:
    """``side`` with the labels of its ids, in a type that holds `IGNORED`."""
    if labeller is None:
        return side
    ids = side[IDS]
    labels = np.asarray(labeller(ids, number))
    if labels.shape != ids.ids.shape or labels.dtype.kind not in "iuf":
        raise OptionError(f"labels_from must give {len(ids.ids)} numbers, one for each id.")
    signed = labels.astype(np.int64) if labels.dtype.kind == "u" else labels
    return side | {LABELS: ids.with_ids(signed)}


def _opened(side: Side, openings: Openings) -> Side:
    return {key: openings.before(field, _BLANKS.get(key, 0)) for key, field in side.items()}


def check_length(spec: Spec, rows: Ragged, options: Options) -> None:
    """Refuse, or warn about, rows that were left longer than they should be."""
    if rows.longest <= options.fits:
        return
    refused = options.must_fit and rows.longest > (options.limit or 0)
    limit = (options.limit or 0) if refused else options.fits
    index = int((rows.lengths > limit).argmax())
    length = rows.lengths.item(index)
    if refused:
        problem = f"{length} tokens exceed max_length. Pass truncation=True or False."
        raise InvalidInputError(problem, index=index)
    warn_length(spec.name, limit, length, index)


def _check_alignment(columns: Array) -> None:
    errors = [
        InvalidInputError(
            f"this row has {columns[index]} columns and the first has {columns[0]}. "
            "A batch or a file is one alignment, so its rows must be equally long.",
            index=index,
        )
        for index in (columns != columns[:1]).nonzero()[0].tolist()
    ]
    if errors:
        raise InvalidInputError.first_of(errors)
