"""The add-on ``pattern``: a regular expression cuts text into the tokens of a fixed vocabulary."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import seqtok

if TYPE_CHECKING:
    from seqtok import Ragged

Places = list[tuple[int, int]]


@seqtok.hookimpl
def seqtok_options(options: Mapping[str, Any]) -> dict[str, Any]:
    pattern = options.get("pattern")
    try:
        matches_nothing = re.fullmatch(pattern, "")  # type: ignore[arg-type]
    except (re.error, TypeError) as error:
        raise seqtok.OptionError(f"pattern must be a regular expression: {error}.") from error
    if matches_nothing:
        raise seqtok.OptionError(f"pattern must not match empty text, as {pattern!r} does.")
    return {"pattern": pattern}


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "pattern": "The regular expression that matches one token.",
    }


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return PatternEncoder(spec)


class PatternEncoder(seqtok.Encoder):
    """Whitespace around a text is dropped. Anything else must be matched, and be a token."""

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        self._ids = {spec.spell(token): i for token, i in spec.vocab.items()}
        whole = sorted(map(spec.spell, spec.structural), key=lambda text: (-len(text), text))
        forms = [*map(re.escape, whole), f"(?:{spec.options['pattern']})"]
        # Any other symbol is matched too, outside the group, so that none is passed over.
        self._pieces = re.compile(rf"({'|'.join(forms)})|[\s\S]")

    def _read(self, text: str, index: int | None = None) -> tuple[list[int], Places]:
        start = len(text) - len(text.lstrip())
        matches = list(self._pieces.finditer(text, start, len(text.rstrip())))
        places, known = [m.span() for m in matches], [self._ids.get(m[1]) for m in matches]
        unk = self.spec.id_of("unk") or 0
        if None in known and self.spec.invalid == "error":
            start, end = places[known.index(None)]
            remedy = "Correct it" + ", or pass invalid='unk'" * ("unk" in self.spec.specials)
            problem = f"{text[start:end][:40]!r} is not a token of {self.spec.name}. {remedy}."
            raise seqtok.InvalidInputError(problem, index=index, position=start + 1)
        return [unk if i is None else i for i in known], places

    def lists_with_spans(self, texts: list[str]) -> list[Any]:
        return [self._read(text, index) for index, text in enumerate(texts)]

    def one(self, text: str) -> list[int] | None:
        """The ids, if every piece is a token."""
        if self._pieces.groups > 1:
            pieces = [match[1] for match in self._pieces.finditer(text.strip())]
        else:
            pieces = self._pieces.findall(text.strip())
        try:
            return list(map(self._ids.__getitem__, pieces))
        except KeyError:
            return None

    def __call__(self, batch: Sequence[str]) -> Ragged:
        rows = [self.one(text) or self._read(text, index)[0] for index, text in enumerate(batch)]
        return seqtok.Ragged.from_rows(rows)

    def spans(self, batch: Sequence[str]) -> tuple[Any, Any]:
        import numpy as np

        places = [place for _, row in self.lists_with_spans(list(batch)) for place in row]
        starts, ends = np.array(places, np.int64).reshape(-1, 2).T
        return starts, ends

    def backend(self) -> Any:
        from tokenizers import Regex, normalizers, pre_tokenizers

        backend = super().backend()
        backend.normalizer = normalizers.Strip()
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(self._pieces.pattern), "isolated")
        return backend
