"""ProstT5: ProtT5 with Foldseek's 3Di states. An option says which of the two a text is."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import seqtok

from ._prottrans import SPECS

_PROTT5 = SPECS["prott5"]
_STATES = {f"\u2581{state}": state for state in "algvsredtipkfqnymhwc"}
_PREFIXES = {"3di": "<fold2AA>", "protein": "<AA2fold>"}
_PREFIX = re.compile("|".join(_PREFIXES.values()), re.IGNORECASE)
_PLAIN_STATES = bytes(byte if chr(byte).lower() in _STATES.values() else 0 for byte in range(256))
_TOKEN_OR_NO_STATE = re.compile(rf"({seqtok.BRACKETED})|[BOUXZbouxz]")
_UNKNOWN_LETTER = "J"  # which has no token
_UPSTREAM = _PROTT5.replace(
    name="prostt5",
    tokens=(*_PROTT5.tokens, *_STATES, *_PREFIXES.values()),
    spellings={**_PROTT5.spellings, **_STATES},
)
"""As the published files have it: case tells the two apart, and the user types the prefix."""


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    kind, replace = options.get("kind", "protein"), seqtok.flag(options, "replace_rare", True)
    if kind not in ("protein", "3di"):
        raise seqtok.OptionError(f"kind must be 'protein' or '3di', not {kind!r}.")
    if kind == "protein":
        aliases = {state: token.upper() for token, state in _STATES.items()}
        aliases |= dict.fromkeys("UZOB", "\u2581X") if replace else {}
    else:
        aliases = {state.upper(): token for token, state in _STATES.items()}
    return _UPSTREAM.replace(
        aliases=aliases,
        template=f"{_PREFIXES[kind]} $A </s>",
        options={"kind": kind, "replace_rare": replace},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "kind": "What the text is: 'protein' or '3di'.",
        "replace_rare": "Read U, Z, O and B as X.",
    }


@seqtok.hookimpl
def seqtok_preprocessor(spec: seqtok.Spec) -> seqtok.Preprocessor:
    return _prepare_states if spec.options["kind"] == "3di" else _refuse_prefixes


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    spec = seqtok_spec(options)
    # With no prefix in its template, a source is also ProtT5 with added tokens.
    if source.requested and source.adapt(_UPSTREAM):
        return source.extend(spec)
    # A source that has our template folds case as we do, so only one alphabet can agree.
    folded = [token for token in spec.tokens if spec.spell(token) in spec.aliases]
    is_ours = source.templates[0] and source.adapt(spec.replace(extra_specials=folded))
    return source.extend(spec) if is_ours else None


def _refuse_prefixes(texts: Sequence[str]) -> Sequence[str]:
    for index, text in enumerate(texts):
        if "<" in text and (found := _PREFIX.search(text)):
            raise seqtok.InvalidInputError(
                f"prostt5 adds the prefix, so remove {found[0]!r}. For 3Di, pass kind='3di'.",
                index=index,
                position=found.start() + 1,
                symbol=found[0],
            )
    return texts


def _prepare_states(texts: Sequence[str]) -> Sequence[str]:
    if isinstance(texts, seqtok.Texts):  # most batches need nothing
        return texts.rewrite(_PLAIN_STATES, otherwise=lambda: _with_unknowns(texts))
    return _with_unknowns(texts)


def _with_unknowns(texts: Sequence[str]) -> list[str]:
    """A letter that is no state becomes unknown, where it would have read as an amino acid."""
    return [
        _TOKEN_OR_NO_STATE.sub(lambda found: found[1] or _UNKNOWN_LETTER, text)
        for text in _refuse_prefixes(texts)
    ]
