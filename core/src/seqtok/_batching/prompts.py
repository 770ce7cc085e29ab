"""The form of a tokenizer whose rows are left open, for a model to go on from."""

from __future__ import annotations

from .._spec import Spec
from .._template import Template


def open_ended(spec: Spec) -> Spec:
    """``spec`` with no closing tokens, and with the end of each row kept in place."""
    return spec.replace(
        template=_without_tail(spec.template, spec.single),
        pair_template=spec.pair and _without_tail(spec.pair_template or "", spec.pair),
        extra_specials=spec.special_tokens,  # some are special only by being in the template
        padding_side="left",
        truncation_side="left",
    )


def _without_tail(text: str, template: Template) -> str:
    return " ".join(text.split()[: len(template.parts) - len(template.tail)])
