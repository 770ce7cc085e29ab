"""AMPLIFY, built in or with the ids of any of its ``tokenizer.json`` files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

from ._methods import AmplifyMethods

_SPECIALS = {role: f"<{role}>" for role in ("pad", "unk", "mask", "bos", "eos")}
_RESIDUES = "LAGVSERTIDPKQNFYMHWC"


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    additive = seqtok.flag(options, "additive_mask", True)
    return seqtok.Spec(
        name="amplify",
        tokens=(*_SPECIALS.values(), "|", *_RESIDUES, "B"),
        specials=_SPECIALS,
        separators=("|",),
        template="<bos> $A <eos>",
        pair_hint="Join chains with '|' in one text.",
        max_length=2048,
        additive_mask=additive,
        options={"additive_mask": additive},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "additive_mask": "Give tensors a mask of 0 and -inf, and not of 1 and 0.",
    }


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    base, tokens = seqtok_spec(options), source.tokens
    letters = "".join(token for token in tokens if len(token) == 1)
    if not source.requested and (tokens[:6] != base.tokens[:6] or _RESIDUES not in letters):
        return None
    if missing := [token for token in _SPECIALS.values() if token not in tokens]:
        raise seqtok.SourceError(
            f"{source.label} lacks {' and '.join(missing)}, which AMPLIFY needs."
        )
    if not set(_RESIDUES) <= set(letters):
        return None
    # Whatever follows the last letter was added later.
    size = 1 + max(i for i, token in enumerate(tokens) if len(token) == 1 or token in base.tokens)
    # The later models, which have a token for X, cast their mask to bool.
    additive = seqtok.flag(options, "additive_mask", "X" not in letters[: letters.find("C")])
    spec = base.replace(
        tokens=tokens[:size],
        separators=("|",) * ("|" in tokens[:size]),
        additive_mask=additive,
        options={"additive_mask": additive},
    )
    if source.requested and source.templates[0] == "$A":  # a file that leaves the ends to its user
        return source.extend(spec) if source.agrees(spec) else None
    return source.adapt(spec)


@seqtok.hookimpl
def seqtok_methods() -> type:
    return AmplifyMethods
