"""What each character means to a sequence model, compiled to a 256-byte table.

The table gives one code for each character: its id, or one of the flags below. All of the input
rules are here, written with bytes methods so that they serve one string and a joined batch alike.
"""

from __future__ import annotations

import re
import string
from functools import cached_property

import stringzilla as sz

from ._errors import InvalidInputError
from ._spec import BRACKETED, Spec

NUCLEOTIDE_CODES = "ACGTUNRYKMSWBDHV"
FIRST_FLAG = 251
GAP, MORE, DROP, STOP, BAD = range(FIRST_FLAG, 256)
"""Between two rows; the rest of a longer token; whitespace; ``*``; anything else."""

_LEGAL = {
    "protein": string.ascii_uppercase + "-.",
    "dna": NUCLEOTIDE_CODES + "X-.",
    "rna": NUCLEOTIDE_CODES + "X-.",
    "mixed": string.ascii_uppercase + NUCLEOTIDE_CODES.lower() + "-.",
}
_NOUNS = {
    "protein": "an amino acid",
    "dna": "a nucleotide code",
    "rna": "a nucleotide code",
    "mixed": "an upper-case amino acid or a lower-case nucleotide code",
}
_T_AND_U = {"dna": {"U": "T", "T": "U"}, "rna": {"U": "T", "T": "U"}, "mixed": {"u": "t"}}
_FIRST_STAND_IN = 128
_LONG = 2000  # from here StringZilla finds words faster than `bytes.replace`
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_BRACKETED = re.compile(BRACKETED, re.ASCII)
_MORE, _DROP, _STOP, _BAD = (bytes([flag]) for flag in (MORE, DROP, STOP, BAD))


def letter_ids(spec: Spec) -> dict[str, int]:
    """The id of every single character that the model has a token for, under any spelling."""
    ids = {spec.spell(t): i for t, i in spec.vocab.items() if len(spec.spell(t)) == 1}
    for other, own in _T_AND_U.get(spec.kind, {}).items():
        if own in ids:
            ids.setdefault(other, ids[own])
    ids |= {alias: spec.vocab[token] for alias, token in spec.aliases.items()}
    return _with_other_case(ids, spec)


def _with_other_case(ids: dict[str, int], spec: Spec) -> dict[str, int]:
    if not spec.fold_case or spec.kind == "mixed":
        return ids
    return {letter.swapcase(): i for letter, i in ids.items() if letter.isascii()} | ids


def drops_stop(spec: Spec) -> bool:
    """Whether a ``*`` that ends a protein is left out."""
    return spec.kind in ("protein", "mixed") and "*" not in spec.vocab


class Alphabet:
    """The input rules of one `Spec`. Raises ``ValueError`` for one that no table can hold."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        unk = spec.id_of("unk")
        self._unk = _BAD if unk is None else bytes([min(unk, BAD)])
        codes = {chr(c): DROP for c in range(128) if chr(c) in string.whitespace}
        codes |= _with_other_case(dict.fromkeys(_LEGAL.get(spec.kind, ""), self._unk[0]), spec)
        codes |= {"*": STOP} if drops_stop(spec) else {}
        codes |= letter_ids(spec)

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
        """For UTF-8 text: a code below `FIRST_FLAG` is an id, and needs no more thought."""
        self.quick_table = bytes(code if code < FIRST_FLAG else BAD for code in self.table)
        """`table` with every flag as `BAD`, so that one search finds them all."""
        self.filler = next((chr(c) for c in range(128) if self.table[c] < FIRST_FLAG), "") or "\n"
        """A letter to put between rows, so that a clean batch has no flag anywhere."""
        table = (ascii_codes + bytes(others.values())).ljust(FIRST_FLAG, _BAD)
        self._full_table = table + bytes(range(FIRST_FLAG, 256))

        self._words = {t.lower().encode(): self._rewrite(t) for t in words}
        self._words |= {t.encode(): self._rewrite(t) for t in words}
        usual = [t for t in (*spec.markers, spec.specials.get("mask")) if t in words]
        self._usual = [
            (t.encode(), self._rewrite(t)) for t in usual if sum(t in w for w in words) == 1
        ]

    def _rewrite(self, word: str) -> bytes:
        return bytes([self._stand_ins[word]]).ljust(len(word), _MORE)

    @cached_property
    def _word_pattern(self) -> re.Pattern[bytes]:
        words = sorted(self._words, key=len, reverse=True)
        return re.compile(b"|".join([*map(re.escape, words), BRACKETED.encode()]), re.IGNORECASE)

    @cached_property
    def _final_stop(self) -> re.Pattern[bytes]:
        spec = self.spec
        ends = {*spec.special_tokens, *spec.markers, *spec.separators}
        ends -= {spec.specials.get("unk"), spec.specials.get("mask")}
        closers = re.escape(bytes([GAP, *(spec.vocab[token] for token in ends)]))
        return re.compile(b"%s(?=%s*(?:[%s]|\\Z))" % (_STOP, _DROP, closers))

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
            for word, rewritten in self._usual:
                if in_place or len(raw) < _LONG:
                    raw = raw.replace(word, rewritten if in_place else rewritten[:1])
                else:
                    raw = rewritten[:1].join(sz.split_iter(raw, word))
            codes = sz.translate(raw, self._full_table)
            if BAD in codes:
                codes = sz.translate(self._word_pattern.sub(self._word, raw), self._full_table)
                if self.spec.invalid == "unk":
                    codes = codes.replace(_BAD, self._unk)
        if STOP in codes:
            if not in_place and codes.index(STOP) == len(codes) - 1:
                return codes[:-1]
            codes = self._final_stop.sub(_DROP, codes).replace(_STOP, self._unk)
        return codes

    def _word(self, match: re.Match[bytes]) -> bytes:
        word = match[0]
        known = self._words.get(word) or self._words.get(word.lower())
        if known or BAD not in word.translate(self.table):
            return known or word
        return _BAD.ljust(len(word), _MORE)  # another model's token is one fault, not residues

    @staticmethod
    def squeeze(codes: bytes) -> bytes:
        """Remove the codes that give no id."""
        if DROP in codes and codes.count(DROP, 0, 64) > 3:  # too many for `replace` to be quick
            return codes.translate(None, _DROP + _MORE)
        return codes.replace(_DROP, b"").replace(_MORE, b"")

    def refusal(self, text: str, at: int, index: int | None = None) -> InvalidInputError:
        """The error for the symbol that starts at ``text[at]``."""
        spec = self.spec
        word = _BRACKETED.match(text, at)
        symbol = word[0] if word else text[at]
        way_out = ", or pass invalid='unk'" if "unk" in spec.specials else ""
        if word:
            mask = spec.specials.get("mask")
            problem = f"is not a token of {spec.name}" + (f", whose mask is {mask}" if mask else "")
        elif not spec.fold_case and spec.kind != "mixed" and symbol.swapcase() in spec.vocab:
            problem = f"is in the wrong case for {spec.name}"
            problem += " (in an alignment, lower case marks an insertion)" if spec.aligned else ""
        elif spec.kind not in _LEGAL or symbol.upper() in _LEGAL[spec.kind] + "*" * (not way_out):
            problem = f"has no token in {spec.name}"
        else:
            problem = f"is not {_NOUNS[spec.kind]}"
        if spec.kind == "mixed" and not word:
            problem = f"is not {_NOUNS['mixed']}"
        message = f"{symbol!r} {problem}. Remove it{way_out}."
        return InvalidInputError(message, index=index, position=at + 1, symbol=symbol)
