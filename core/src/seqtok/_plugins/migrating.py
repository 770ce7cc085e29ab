"""Brings a spec that was stored in format 1 up to date."""

from __future__ import annotations

from .._errors import OptionError
from .._spec import Spec
from .configuring import owned
from .registry import load_tokenizer

LETTERS = "letters"
"""The name of a one-letter alphabet that no plugin knows."""

# Fields that format 1 lacked, and advice. None of them changes an id.
_FROM_THE_PLUGIN = ("plugins", "attention_mask", "masks", "pair_hint", "position_start")


def migrated(spec: Spec) -> Spec:
    """Format 1 listed no plugins: a tokenizer had one, which was the one of its name."""
    if spec.plugins or spec.name == LETTERS:
        return spec
    owner = load_tokenizer(spec.name)
    try:
        current = owner.describe(spec.options)
    except OptionError:  # how plugins of that time said that they have no built-in vocabulary
        return owned(spec, owner)
    if isinstance(current, Spec):
        spec = spec.replace(**{name: getattr(current, name) for name in _FROM_THE_PLUGIN})
    return owned(spec, owner)
