"""What each character means to a sequence model, compiled to a 256-byte table.

The table gives one code for each character: its id, or one of the flags below. All of the input
rules are here, written with bytes methods so that they serve one string and a joined batch alike.
"""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from functools import cached_property

import stringzilla as sz

from .._kinds import AMINO_ACIDS, BASES
from .._spec import BRACKETED, Spec
from .lookalikes import TELLTALES, check_bases

FIRST_FLAG = 251
GAP, MORE, DROP, STOP, BAD = range(FIRST_FLAG, 256)
"""Between two rows; the rest of a longer token; whitespace; ``*``; anything else."""

_FIRST_STAND_IN = 128
_LONG = 2000  # from here StringZilla finds words faster than `bytes.replace`
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_MORE, _DROP, _STOP, _BAD = (bytes([flag]) for flag in (MORE, DROP, STOP, BAD))


def letter_ids(spec: Spec) -> dict[str, int]:
    """The id of every single character that the model has a token for, under any spelling."""
    ids = {spec.spell(t): i for t, i in spec.vocab.items() if len(spec.spell(t)) == 1}
    for family in spec.residues:
        for twins in {family.twins, family.twins.lower() if spec.folds_case else ""}:
            for own, other in zip(twins, reversed(twins), strict=True):
                if own in ids:
                    ids.setdefault(other, ids[own])
    ids |= {alias: spec.vocab[token] for alias, token in spec.aliases.items()}
    return _with_other_case(ids, spec)


def _with_other_case(ids: dict[str, int], spec: Spec) -> dict[str, int]:
    if not spec.folds_case:
        return ids
    return {letter.swapcase(): i for letter, i in ids.items() if letter.isascii()} | ids


def drops_stop(spec: Spec) -> bool:
    """Whether a ``*`` that ends a protein is left out."""
    has_token = "*" in spec.vocab or "*" in spec.aliases
    return any(family.has_stop for family in spec.residues) and not has_token


def _character_codes(spec: Spec, unknown: int) -> dict[str, int]:
    legal = "".join(family.legal for family in spec.residues)
    codes = dict.fromkeys(string.whitespace, DROP)
    codes |= _with_other_case(dict.fromkeys(legal, unknown), spec)
    codes |= {"*": STOP} if drops_stop(spec) else {}
    return codes | letter_ids(spec)


class Alphabet:
    """The input rules of one `Spec`. Raises ``ValueError`` for one that no table can hold."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        unk = spec.id_of("unk")
        self._unk = _BAD if unk is None else bytes([min(unk, BAD)])
        codes = _character_codes(spec, self._unk[0])

        # A longer token, or a letter outside ASCII, is rewritten as one byte above ASCII.
        words = [t for t in spec.tokens if len(spec.spell(t)) > 1]
        others = {t: spec.vocab[t] for t in words} | {c: i for c, i in codes.items() if c > "\x7f"}
        if len(spec.tokens) > FIRST_FLAG or len(others) > FIRST_FLAG - _FIRST_STAND_IN:
            raise ValueError("the vocabulary is too large for the table: add an encode override")
        for word in words:
            if not word.isascii() or all(codes.get(c, BAD) != BAD for c in word):
                raise ValueError(f"the table cannot read {word!r}: add an encode override")
        self._stand_ins = {t: _FIRST_STAND_IN + n for n, t in enumerate(others)}

        ascii_codes = bytes(codes.get(chr(c), BAD) for c in range(128))
        self.table = ascii_codes.ljust(256, _BAD)
        """For UTF-8 text: a code below `FIRST_FLAG` is an id."""
        self.has_lookalikes = spec.folds_case and spec.residues == (AMINO_ACIDS,)
        """Whether text must pass `check_proteins` first."""
        doubtful = TELLTALES.encode() if self.has_lookalikes else b""
        self.wary_table = bytes(BAD if c in doubtful else self.table[c] for c in range(256))
        """`table`, but a code below `FIRST_FLAG` also shows that the text is no lookalike."""
        self.quick_table = bytes(code if code < FIRST_FLAG else BAD for code in self.wary_table)
        """`wary_table` with every flag as `BAD`, so that one search finds them all."""
        table = (ascii_codes + bytes(others.values())).ljust(FIRST_FLAG, _BAD)
        self._full_table = table + bytes(range(FIRST_FLAG, 256))

        self._words = {word.encode(): self._rewrite(word) for word in words}
        self._caseless = {w.lower().encode(): self._rewrite(w) for w in words if self._folds(w)}
        usual = [t for t in (*spec.dividers, spec.specials.get("mask")) if t in words]
        self._usual = [
            (t.encode(), self._rewrite(t)) for t in usual if sum(t in w for w in words) == 1
        ]
        self._openers = "<[" + "".join(word[0] + word[0].swapcase() for word in words)

    def _rewrite(self, word: str) -> bytes:
        return bytes([self._stand_ins[word]]).ljust(len(word), _MORE)

    def _folds(self, word: str) -> bool:
        """Whether a longer token reads the same in any case, as special tokens do."""
        spec = self.spec
        if re.fullmatch(r"\[.*\]|<.*>", word) and word not in spec.structural:
            return spec.bracketed_specials and word in spec.spellings
        return spec.folds_case or word in spec.structural

    @cached_property
    def _word_pattern(self) -> re.Pattern[bytes]:
        forms = [
            b"(?i:%s)" % re.escape(word) if word.lower() in self._caseless else re.escape(word)
            for word in sorted(self._words, key=len, reverse=True)
        ]
        # The look-ahead lets the search pass over residues without trying every form.
        opener = b"(?=[%s])" % re.escape(self._openers.encode())
        return re.compile(b"%s(?:%s)" % (opener, b"|".join([*forms, BRACKETED.encode()])))

    @cached_property
    def _final_stop(self) -> re.Pattern[bytes]:
        spec = self.spec
        ends = spec.structural - {spec.specials.get("unk"), spec.specials.get("mask")}
        closers = re.escape(bytes([GAP, *(spec.vocab[token] for token in ends)]))
        return re.compile(b"%s(?=%s*(?:[%s]|\\Z))" % (_STOP, _DROP, closers))

    def check_spacing(self, texts: Sequence[str], codes: bytes) -> None:
        """Refuse texts whose whitespace means something. ``codes`` are theirs."""
        if DROP in codes and self.spec.residues == (BASES,):
            check_bases(texts)

    def narrow(self, text: str) -> bytes:
        """``text`` at one byte a character."""
        if text.isascii():
            return text.encode()
        return _NOT_ASCII.sub(self._narrow_character, text).encode("latin-1")

    def _narrow_character(self, match: re.Match[str]) -> str:
        return chr(self._stand_ins.get(match[0], DROP if match[0].isspace() else BAD))

    def read(self, raw: bytes, in_place: bool = True) -> bytes:
        """The codes of narrowed text. `STOP` is resolved, and `BAD` is an error.

        With ``in_place``, each byte's code is at that byte's place. That is a little slower.
        """
        codes: bytes = sz.translate(raw, self._full_table)
        if BAD in codes:
            codes = self._with_words(raw, codes, in_place)
            if self.spec.invalid == "unk":
                codes = codes.replace(_BAD, self._unk)
        if STOP in codes:
            if not in_place and codes.index(STOP) == len(codes) - 1:
                return codes[:-1]
            codes = self._final_stop.sub(_DROP, codes).replace(_STOP, self._unk)
        return codes

    def _with_words(self, raw: bytes, codes: bytes, in_place: bool) -> bytes:
        """``codes``, once the longer tokens in ``raw`` are found: the usual ones first."""
        if sz.find_first_of(raw, self._openers) < 0:
            return codes
        for word, rewritten in self._usual:
            if in_place or len(raw) < _LONG:
                raw = raw.replace(word, rewritten if in_place else rewritten[:1])
            else:
                raw = rewritten[:1].join(sz.split_iter(raw, word))
        codes = sz.translate(raw, self._full_table)
        if BAD in codes and sz.find_first_of(raw, self._openers) >= 0:
            codes = sz.translate(self._word_pattern.sub(self._word, raw), self._full_table)
        return codes

    def _word(self, match: re.Match[bytes]) -> bytes:
        word = match[0]
        known = self._words.get(word) or self._caseless.get(word.lower())
        if known or BAD not in word.translate(self.table):
            return known or word
        return _BAD.ljust(len(word), _MORE)  # another model's token is one fault, not residues

    @staticmethod
    def squeeze(codes: bytes) -> bytes:
        """Remove the codes that give no id."""
        if DROP in codes and codes.count(DROP, 0, 64) > 3:  # too many for `replace` to be quick
            return codes.translate(None, _DROP + _MORE)
        return codes.replace(_DROP, b"").replace(_MORE, b"")
