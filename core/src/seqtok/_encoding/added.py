"""Tokens that someone added to a sequence model's vocabulary, as ``add_tokens`` does.

The plugin knows nothing of them. They are hidden behind one of its own tokens while it works,
so its input rules go on holding for the rest of the text.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._arrays.texts import Texts
from .._errors import InvalidInputError
from .._spec import Spec
from .backend import dress
from .encoder import Encoder
from .engine import Engine

if TYPE_CHECKING:
    import tokenizers


def without_added(spec: Spec) -> Spec:
    tokens = spec.tokens[: -spec.added]
    specials = {role: token for role, token in spec.specials.items() if token in tokens}
    return spec.replace(
        tokens=tokens,
        added=0,
        specials=specials,
        extra_specials=[token for token in spec.special_tokens if token in tokens],
        invalid=spec.invalid if "unk" in specials else "error",
        masks={old: new for old, new in spec.masks.items() if old in tokens and new in tokens},
        template="$A",
        pair_template=None,
    )


class AddedTokens(Encoder):
    """The encoder of ``base``, for a `Spec` that has more tokens after those of ``base``."""

    def __init__(self, spec: Spec, base: Engine) -> None:
        super().__init__(spec)
        self._base = base
        usual = map(base.spec.specials.get, ("mask", "unk", "pad"))
        cover = next(filter(None, usual), None) or base.spec.special_tokens[-1]
        self._cover, self._cover_id = base.spec.spell(cover), base.spec.vocab[cover]
        self._ids = {token: spec.vocab[token] for token in spec.tokens[-spec.added :]}
        for token, i in list(self._ids.items()) if spec.folds_case else ():
            if len(token) == 1 and token.swapcase() not in spec.vocab:
                self._ids[token.swapcase()] = i
        added = sorted(self._ids, key=len, reverse=True)
        self._covers = re.compile(f"(?i:{re.escape(self._cover)})")
        # The model's own longer tokens come first, so that an added letter is not found in them.
        own = [t for t in sorted(base.spec.structural) if t != cover and len(t) > 1]
        skip = "|".join(map(re.escape, own)) or "(?!)"
        self._pattern = re.compile(
            f"(?i:{skip})|({'|'.join([self._covers.pattern, *map(re.escape, added)])})"
        )

    def _found(self, text: str) -> list[re.Match[str]]:
        return [match for match in self._pattern.finditer(text) if match[1]]

    def _hide(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._cover if match[1] else match[0], text)

    def _unhide(self, text: str, places: Any) -> Any:
        """Where places in the hidden text are in ``text``."""
        for match in self._found(text):
            after = places >= match.start() + len(self._cover)
            places = places + after * (len(match[0]) - len(self._cover))
        return places

    def preprocess(self, texts: Sequence[str]) -> list[str]:
        prepared = self._base.prepare([self._hide(text) for text in texts])
        return [self._reveal(new, old) for new, old in zip(prepared, texts, strict=True)]

    def _reveal(self, hidden: str, text: str) -> str:
        found = iter(self._found(text))
        return self._covers.sub(lambda _: next(found)[0], hidden)

    def __call__(self, batch: Sequence[str]) -> Ragged:
        try:
            rows = self._base.encoder(Texts.of([self._hide(text) for text in batch]))
        except InvalidInputError as error:
            for fault in (error, *error.more):
                if fault.index is not None and fault.position:
                    fault.position = self._unhide(batch[fault.index], fault.position - 1) + 1
            raise
        ids = rows.ids.astype(self.spec.dtype)
        words = (match[0] for text in batch for match in self._found(text))
        known = [self._ids.get(word, self._cover_id) for word in words]
        # An unknown token as the cover may also come from the text; offsets tell them apart.
        places = (ids == self._cover_id).nonzero()[0]
        if len(places) != len(known):
            starts = Ragged.from_lengths(self.spans(batch)[0], rows.lengths)
            wanted = ([match.start() for match in self._found(text)] for text in batch)
            places = np.concatenate(list(map(np.isin, starts, wanted))).nonzero()[0]
        ids[places] = known
        return Ragged.from_lengths(ids, rows.lengths)

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        hidden = (Texts.of([self._hide(text)]) for text in batch)
        spans = (np.stack(self._base.encoder.spans(text)) for text in hidden)
        starts, ends = np.concatenate(list(map(self._unhide, batch, spans)), axis=1)
        return starts, ends

    def decode(self, rows: Ragged, skip_special_tokens: bool) -> list[Any]:
        """The plugin decodes each stretch between added tokens, as it encoded them."""
        base, spec = self._base.spec, self.spec
        places = (rows.ids >= len(base.tokens)).nonzero()[0]
        starts = np.sort(np.concatenate([rows.starts, places + 1]))
        ends = np.sort(np.concatenate([rows.offsets[1:], places]))
        own = Ragged.gather(rows.ids, starts, ends - starts)
        own = own.with_ids(own.ids.astype(np.min_scalar_type(len(base.tokens) - 1)))
        stretches = iter(self._base.encoder.decode(own, skip_special_tokens))
        skipped = spec.special_tokens if skip_special_tokens else ()
        join = "".join if skip_special_tokens else self.join
        texts = []
        for row in rows:
            pieces = [next(stretches)]
            for token in (spec.tokens[i] for i in row[row >= len(base.tokens)].tolist()):
                pieces += ["" if token in skipped else token, next(stretches)]
            texts.append(join(list(filter(None, pieces))) if len(pieces) > 1 else pieces[0])
        return texts

    def join(self, tokens: Sequence[str]) -> str:
        return self._base.encoder.join(tokens)

    def backend(self) -> tokenizers.Tokenizer:
        return dress(self._base.encoder.backend(), self.spec)
