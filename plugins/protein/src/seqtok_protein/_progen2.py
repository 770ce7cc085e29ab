"""ProGen2, which marks a protein's two ends with the digits 1 and 2."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import seqtok


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    specials = {role: f"<|{role}|>" for role in ("pad", "bos", "eos")}
    terminals = seqtok.flag(options, "terminals", False)
    return seqtok.Spec(
        name="progen2",
        tokens=(*specials.values(), *"12ABCDEFGHIKLMNOPQRSTUVWXYZ"),
        specials=specials,
        separators=("1", "2"),
        template="1 $A 2" if terminals else "$A",
        options={"terminals": terminals},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "terminals": "Put the digits 1 and 2 around the protein.",
    }


@seqtok.hookimpl
def seqtok_preprocessor(spec: seqtok.Spec) -> seqtok.Preprocessor | None:
    return _refuse_digits if spec.options["terminals"] else None


class Terminals:
    spec: seqtok.Spec

    @property
    def stop_token_id(self) -> int:
        """The model ends a protein with the digit 2, whether or not the template adds it."""
        return self.spec.vocab["2"]


@seqtok.hookimpl
def seqtok_methods() -> type:
    return Terminals


def _refuse_digits(texts: Sequence[str]) -> Sequence[str]:
    for index, text in enumerate(texts):
        if "1" in text or "2" in text:
            raise seqtok.InvalidInputError(
                "terminals=True adds the digits 1 and 2, and this text has its own. Remove them.",
                index=index,
                position=text.replace("2", "1").index("1") + 1,
            )
    return texts
