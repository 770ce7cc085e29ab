"""The way through for a batch: inputs, the engine, assembly, output, and the plugins' outputs."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from itertools import chain
from struct import pack
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._encoding.engine import Engine
from .._encoding.strings import as_texts, unwrapped
from .._errors import InvalidInputError, OptionError, PluginError
from .assembly import IDS, Assembly, Side, check_length, with_labels
from .batch import Batch, Labeller, Outputs
from .ids import as_bare_rows, as_pieces, as_rows
from .inputs import are_pieces, as_one_text, as_sides
from .masks import form_of
from .offsets import Places, paired_up, within_words, words_of
from .options import Options, template_for
from .output import Output, as_tensor, in_type


class Pipeline:
    """Runs calls for one tokenizer. It holds no state between them."""

    def __init__(self, engine: Engine, outputs: Sequence[Outputs]) -> None:
        self.spec, self.engine, self.outputs = engine.spec, engine, outputs

    def batch(
        self,
        text: Any,
        pair: Any,
        options: Options,
        ids_only: bool = False,
        labeller: Labeller | None = None,
    ) -> Batch:
        """What ``Tokenizer.__call__`` returns."""
        sides, single = as_sides(text, pair, self.spec, options.words)
        hooked = self.outputs and not ids_only
        made = self.before_outputs(options) if hooked else options
        if len(sides) == 1 and options.ids_suffice and labeller is None:
            batch = Output(self.spec, made, self._rows(sides[0], single, options)).batch()
        else:
            batch = self._assemble(sides, single, made, labeller=labeller).batch()
        if hooked:
            batch = self.finish(batch, options)
        if single and not options.tensors and not options.overflow:
            return Batch({k: v if k == "length" else v[0] for k, v in batch.items()})
        return batch

    def one_row(self, fields: Batch, options: Options) -> Batch:
        """One row's finished lists, as a batch of tensors."""
        batch, form = Batch(), form_of(self.spec)
        array: np.ndarray
        for key, values in fields.items():
            if key == "attention_mask":
                array = np.full((1, len(values)), form.attend, form.dtype)
            elif key == "offset_mapping":
                bounds = np.fromiter(chain.from_iterable(values), np.int64)
                array = bounds.reshape(1, len(values), 2)
            else:
                array = np.frombuffer(bytearray(pack(f"{len(values)}q", *values)), np.int64)[None]
            batch[key] = array if options.tensors == "np" else as_tensor(array)
        return batch

    def flat(self, text: Any, pair: Any, options: Options) -> Ragged:
        """What ``Tokenizer.encode_flat`` returns."""
        sides, single = as_sides(text, pair, self.spec, options.words)
        if len(sides) == 1 and not self.spec.aligned:
            return self._rows(sides[0], single, options)
        return self._assemble(sides, single, options).ids

    def _rows(self, batch: Sequence[Any], single: bool, options: Options) -> Ragged:
        """The finished rows of unpaired inputs. The engine writes their template as it goes."""
        try:
            if options.words or not self.spec.is_sequence:
                batch = self._joined(batch, options.words)
            rows = self.engine.encode(batch, options.frame)
        except InvalidInputError as error:
            error.index = None if single else error.index
            raise
        if rows.longest <= options.fits:
            return rows
        if not options.truncation:
            check_length(self.spec, rows, options)
            return rows
        head, _, size = options.frame
        bodies = Ragged.gather(rows.ids, rows.starts + len(head), rows.lengths - size)
        return Assembly(self.spec, [{IDS: bodies}], options).ids

    def ids(self, text: Any, pair: Any, options: Options) -> Any:
        """What ``Tokenizer.encode`` returns."""
        spec, text, pair = self.spec, unwrapped(text), unwrapped(pair)
        if options.words or spec.kind == "names":
            if pair is not None or not isinstance(text, (list, tuple)) or text:
                return self.batch(text, pair, options, ids_only=True)[IDS]
            batch = self.batch([[]], None, options, ids_only=True)  # one empty input, not none
        elif pair is None and are_pieces(text, spec):
            rows = Ragged.from_rows([[spec.vocab[piece] for piece in text]], spec.dtype)
            batch = self._from_ids(rows, options).batch()
        else:
            text, pair = (
                as_one_text(side, spec, self.engine.encoder.join) for side in (text, pair)
            )
            return self.batch(text, pair, options, ids_only=True)[IDS]
        return batch[IDS] if options.tensors else batch[IDS][0]

    def collate(
        self, given: Any, pieces: Any, options: Options, labeller: Labeller | None
    ) -> Batch:
        """What ``Tokenizer.collate`` returns."""
        rows = as_bare_rows(given, self.spec, options.frame)
        made = self.before_outputs(options)
        return self.finish(self._from_ids(rows, made, pieces, labeller).batch(), options)

    def collate_flat(self, given: Any, pieces: Any, options: Options) -> Ragged:
        """What ``Tokenizer.collate_flat`` returns."""
        return self._from_ids(as_bare_rows(given, self.spec, options.frame), options, pieces).ids

    def _from_ids(
        self, rows: Ragged, options: Options, pieces: Any = None, labeller: Labeller | None = None
    ) -> Assembly:
        if options.offsets or options.words:
            raise OptionError("Ids and tokens have no offsets or words.")
        cut = None if pieces is None else as_pieces(pieces, rows)
        return Assembly(self.spec, [with_labels({IDS: rows}, labeller, 0)], options, cut)

    def before_outputs(self, options: Options) -> Options:
        """Plugins are shown a batch before it goes to its device, so that NumPy can read it."""
        if self.outputs and options.device is not None:
            options = copy(options)
            options.device = None
        return options

    def finish(self, batch: Batch, options: Options) -> Batch:
        """Run the plugins' outputs, and give what they made the batch's own type and device."""
        if not self.outputs:
            return batch
        for outputs in self.outputs:
            before, batch = dict(batch), outputs(batch)
            if not isinstance(batch, dict):
                raise PluginError(f"An outputs function of {self.spec.name} must return the batch.")
            batch = Batch(batch)
            for key, value in batch.items():
                if value is not before.get(key):
                    batch[key] = in_type(value, options.tensors, key)
        return batch if options.device is None else batch.to(options.device)

    def located(self, text: Any, pair: Any, options: Options) -> Batch:
        """Always a batch, whose ``words`` give each token's side (from 1) and word."""
        sides, single = as_sides(text, pair, self.spec, options.words)
        return self._assemble(sides, single, options, with_words=True).batch()

    def prepared(self, texts: Any) -> list[Any]:
        """What ``Tokenizer.preprocess`` returns."""
        batch = list(texts)
        return list(self.engine.prepare(as_texts(batch) if self.spec.is_sequence else batch))

    def spans(self, texts: Any) -> tuple[Array, Array]:
        """What ``Tokenizer.spans`` returns."""
        sides, _ = as_sides(texts, None, self.spec, False)
        return self.engine.locate(self._joined(sides[0], False))[1:]

    def decode(self, rows: Any, skip_special_tokens: bool) -> list[Any]:
        """What ``Tokenizer.batch_decode`` returns."""
        return self.engine.encoder.decode(as_rows(rows, self.spec), skip_special_tokens)

    def _assemble(
        self,
        sides: list[Any],
        single: bool,
        options: Options,
        with_words: bool = False,
        labeller: Labeller | None = None,
    ) -> Assembly:
        template_for(self.spec, len(sides) == 2)  # to refuse a pair before any work is done
        encoded: list[Side] = []
        try:
            for number, side in enumerate(sides, 1):
                fields = self._side(side, options, number if with_words else None)
                encoded.append(with_labels(fields, labeller, number - 1))
        except InvalidInputError as error:
            error.index = None if single else error.index
            error.problem = f"in text_pair, {error.problem}" if encoded else error.problem
            raise
        return Assembly(self.spec, encoded, options)

    def _side(self, inputs: Sequence[Any], options: Options, number: int | None) -> Side:
        batch = self._joined(inputs, options.words)
        if not options.offsets:
            return {IDS: self.engine.encode(batch)}
        ids, starts, ends = self.engine.locate(batch)
        places = Places(starts, ends)
        if options.words and self.spec.is_sequence and len(batch):
            places = within_words(places, ids, inputs, batch)
        side = {IDS: ids, "offset_mapping": paired_up(places.starts, places.ends, ids)}
        if number is not None:
            numbers = np.full(len(starts), number)
            side["words"] = paired_up(numbers, words_of(self.spec, places, ids), ids)
        return side

    def _joined(self, batch: Sequence[Any], words: bool) -> Sequence[Any]:
        """A batch as the engine takes it. A sequence model's words make one text."""
        if self.spec.is_sequence:
            return [self.engine.encoder.join(as_texts(item)) for item in batch] if words else batch
        if self.spec.kind == "text":
            return list(map(as_texts, batch)) if words else as_texts(batch)
        return batch
