"""From each input's own ids to model input: truncation, the template, then the output step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ._batch import Batch
from ._errors import InvalidInputError, OptionError, warn_length
from ._options import Options
from ._output import Output
from ._ragged import Array, Ragged
from ._spec import Spec
from ._template import Part, Template
from ._truncate import Cut, keep_markers, plan


def template_for(spec: Spec, paired: bool) -> Template:
    if not paired:
        return spec.single
    if spec.pair is None:
        hint = spec.pair_hint or "Encode each sequence by itself."
        raise OptionError(f"{spec.name} has no form for a pair. {hint}")
    return spec.pair


class Assembly:
    """One batch's finished rows, in `ids`. ``sides`` is the ids of its texts, or of both halves."""

    def __init__(self, spec: Spec, sides: list[Ragged], options: Options) -> None:
        self._spec, self._options = spec, options
        template = template_for(spec, len(sides) == 2)
        self._parts: Sequence[Part] = template.parts
        if not options.specials:
            self._parts = [part for part in template.parts if part.sequence is not None]
        if spec.aligned:
            _check_aligned(sides[0])
        self._cuts: list[Cut] = []
        self._marked: list[Array] = []
        if options.truncation:
            sides = self._truncate(sides)
        self._sides = sides
        if len(sides) == 1:
            self.ids = (
                sides[0].surround(template.head, template.tail) if options.specials else sides[0]
            )
        else:
            self.ids = self._fill(sides)
        self.longest = self.ids.longest
        self._check_length()

    def _truncate(self, sides: list[Ragged]) -> list[Ragged]:
        spec, options = self._spec, self._options
        budget = (options.limit or 0) - len(self._parts) + len(sides)
        if len(sides) == 1 and sides[0].longest <= budget:
            return sides
        results = []
        for ids, cut in zip(sides, plan(spec, sides, budget, options), strict=True):
            if spec.markers and cut.skips.any():
                cut, marked, markers = keep_markers(spec, ids, cut)
                ids = cut.apply(ids).copy()
                ids.data[ids.starts[marked]] = markers
            else:
                ids, marked = cut.apply(ids), cut.skips[:0]
            self._cuts.append(cut)
            self._marked.append(marked)
            results.append(ids)
        return results

    def _fill(self, sides: list[Ragged], special: int | None = None) -> Ragged:
        """The template, holding ``sides``, with ``special`` in place of its own ids if given."""
        return Ragged.side_by_side(
            [
                (p.id if special is None else special) if p.sequence is None else sides[p.sequence]
                for p in self._parts
            ]
        )

    def _check_length(self) -> None:
        options = self._options
        if options.must_fit and self.longest > (options.limit or 0):
            problem = f"{self.longest} tokens exceed max_length. Pass truncation=True or False."
            raise InvalidInputError(problem, index=int(self.ids.lengths.argmax()))
        if options.verbose and not options.truncation:
            for limit in (options.limit, self._spec.max_length):
                if limit is not None and self.longest > limit:
                    warn_length(self._spec.name, limit)
                    break

    def batch(self, pairs: Mapping[str, list[Ragged]] | None = None) -> Batch:
        """Every field that the options ask for. ``pairs`` has, by side, two numbers a token."""
        options = self._options
        output = Output(self._spec, options, self.ids, self.longest)
        batch = output.batch()
        if options.type_ids:
            batch["token_type_ids"] = output.field(self._runs([p.type_id for p in self._parts]), 0)
        if options.special_mask:
            runs = self._runs([p.sequence is None for p in self._parts])
            batch["special_tokens_mask"] = output.field(runs, 1)
        for key, sides in pairs.items() if pairs else ():
            batch[key] = output.pairs(self._fill(self._follow(sides), 0))
        if options.lengths:
            batch["length"] = output.widen(np.array([len(row) for row in batch["input_ids"]], int))
        if options.overflow:
            rows = self._cuts[0].rows if self._cuts else None
            origins = np.arange(len(self.ids)) if rows is None else rows
            batch["overflow_to_sample_mapping"] = output.widen(origins)
        return batch

    def _runs(self, values: list[int]) -> Ragged:
        """For each token, the value of the template's part that it belongs to."""
        counts = np.ones((len(self.ids), len(values)), np.int64)
        for column, part in enumerate(self._parts):
            if part.sequence is not None:
                counts[:, column] = self._sides[part.sequence].lengths
        runs = np.tile(np.array(values, np.uint8), len(counts)).repeat(counts.ravel())
        return Ragged.from_lengths(runs, self.ids.lengths)

    def _follow(self, sides: Sequence[Ragged]) -> list[Ragged]:
        """Cut offsets as the ids were cut. A marker that was carried over has none."""
        if not self._cuts:
            return list(sides)
        results = [cut.apply(side).copy() for cut, side in zip(self._cuts, sides, strict=True)]
        for side, marked in zip(results, self._marked, strict=True):
            side.data[side.starts[marked]] = 0
        return results


def _check_aligned(rows: Ragged) -> None:
    if (uneven := rows.lengths != rows.lengths[:1]).any():
        index = int(uneven.argmax())
        raise InvalidInputError(
            f"this row has {rows.lengths[index]} columns and the first has {rows.lengths[0]}. "
            "A batch is one alignment, so its rows must be equally long.",
            index=index,
        )
