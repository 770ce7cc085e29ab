"""AMPLIFY, built in or with the ids of any of its ``tokenizer.json`` files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import seqtok

_SPECIALS = {role: f"<{role}>" for role in ("pad", "unk", "mask", "bos", "eos")}
_RESIDUES = "LAGVSERTIDPKQNFYMHWC"
_Tokenizer = seqtok.Tokenizer if TYPE_CHECKING else object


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
    spec = base.replace(tokens=tokens[:size], separators=("|",) * ("|" in tokens[:size]))
    if source.requested and source.templates[0] == "$A":  # a file that leaves the ends to its user
        return source.extend(spec) if source.agrees(spec) else None
    return source.adapt(spec)


class AmplifyMethods(_Tokenizer):  # type: ignore[misc,valid-type]
    """The methods of upstream's own tokenizer."""

    def token_to_id(self, token: str) -> int:
        """The token's id, or that of ``<unk>``."""
        return int(self.convert_tokens_to_ids(token))

    def id_to_token(self, token_id: int) -> str:
        """The id's token, or ``<unk>``."""
        return str(self.spec.tokens[token_id]) if 0 <= token_id < len(self) else "<unk>"

    def encode(self, *args: Any, random_truncate: bool = False, **options: Any) -> Any:
        """As usual, but ``max_length`` always cuts: at random with ``random_truncate``."""
        if options.get("max_length") is not None or random_truncate:
            options.setdefault("truncation", True)
        if random_truncate:
            options["truncation_side"] = "random"
        return super().encode(*args, **options)


@seqtok.hookimpl
def seqtok_methods() -> type:
    return AmplifyMethods
