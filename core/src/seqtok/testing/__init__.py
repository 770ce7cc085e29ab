"""The conformance suite: what every tokenizer must do, whoever wrote its plugin."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Any

from .._errors import PluginError
from .._formats.samples import sample
from .._kinds import AMINO_ACIDS
from .._plugins.lookup import convert, get
from .._plugins.migrating import LETTERS
from .._plugins.registry import addons
from .._spec import Spec
from .._tokenizer import Tokenizer
from . import _paths, _residues

__all__ = ["check_plugin"]


def check_plugin(name: str, examples: Sequence[Any] | None = None, **options: Any) -> None:
    """Raise ``AssertionError`` if ``seqtok.get(name, **options)`` breaks one of seqtok's rules.

    The inputs are made up from the vocabulary, the same each time. A plugin that takes only some
    such inputs passes its own ``examples``, of different lengths. An add-on is tried on a plain
    protein alphabet; to try it on a tokenizer, check that one with ``plugins=``.
    """
    tok = _on_plain_letters(name, options) if name in addons() else get(name, **options)
    rng = Random(0)
    counts = (1, 2, 7, 30, 61, *rng.choices(range(1, 60), k=120))
    inputs = list(examples or (sample(tok.spec, count, rng) for count in counts))
    # The rows of an alignment must be equally long, so each input makes its own.
    batches = [[text, text] for text in inputs[:6]] if tok.spec.aligned else [inputs]

    checks = [*_residues.CHECKS] if tok.spec.is_sequence else []
    if examples and checks:
        checks.remove(_residues.positions)
    for check in (*checks, *_paths.CHECKS):
        rule, _, advice = " ".join((check.__doc__ or "").split()).partition(". ")
        try:
            for batch in batches:
                check(tok, batch)
        except Exception as error:
            raise AssertionError(f"{name} fails '{rule}': {error}\n{advice}") from error


def _on_plain_letters(addon: str, options: dict[str, Any]) -> Tokenizer:
    specials = {role: f"<{role}>" for role in ("pad", "unk", "cls", "mask")}
    tokens = (*specials.values(), *AMINO_ACIDS.standard)
    host = Spec(name=LETTERS, tokens=tokens, specials=specials, template="<cls> $A")
    try:
        return convert(host, plugins=[addon], **options)
    except PluginError as error:
        raise AssertionError(f"{error}\nCheck a tokenizer that uses {addon!r} instead.") from error
