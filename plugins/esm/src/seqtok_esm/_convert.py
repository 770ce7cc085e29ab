"""Recognises upstream's ESM tokenizers, and makes fast ones from slow ones."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import seqtok

from ._specs import spec_of

if TYPE_CHECKING:
    import tokenizers


def recognise(spec: seqtok.Spec, source: seqtok.Source) -> seqtok.Spec | None:
    """``spec`` as the source has it, if the source is that member of the family."""
    if alphabet := _read_alphabet(source.object):
        same = all(getattr(alphabet, key) == getattr(spec, key) for key in ("tokens", "template"))
        return spec if same and alphabet.aligned == spec.aligned else None
    # A vocab.txt has no template, and ESM-2 and ESM-MSA share one. Its class adds the end token.
    if source.config.get("tokenizer_class") == "EsmTokenizer" and not spec.single.tail:
        return source.adapt(spec) if source.templates[0] else None
    return source.adapt(spec)


def _read_alphabet(alphabet: Any) -> seqtok.Spec | None:
    """The spec of a fair-esm ``Alphabet``."""
    if not hasattr(alphabet, "all_toks"):
        return None
    template = "<cls> " * alphabet.prepend_bos + "$A" + " <eos>" * alphabet.append_eos
    return _spec(alphabet.all_toks, spec_of("esm2").specials, template, aligned=alphabet.use_msa)


def _spec(tokens: Any, specials: Any, template: str, **fields: Any) -> seqtok.Spec:
    specials = {role: token for role, token in specials.items() if token in tokens}
    end = template.partition("$A")[2].strip()
    pair = f"{template} $B:1 {end}:1" if end else None
    return seqtok.Spec(
        name="esm2",
        tokens=tokens,
        specials=specials,
        template=template,
        pair_template=pair,
        **fields,
    )


def generate_fast_tokenizer(slow: Any) -> tokenizers.Tokenizer:
    """A ``tokenizers.Tokenizer`` for an ``EsmTokenizer`` or a fair-esm ``Alphabet``.

    The vocabulary, added tokens included, is the object's, and the object is not changed.
    """
    spec = _read_alphabet(slow)
    if spec is None:
        source = seqtok.Source(slow)
        if source.object is None or "cls" not in source.specials:
            raise seqtok.SourceError(f"{source.label} is not an EsmTokenizer or an Alphabet.")
        roles = source.specials
        template = f"{roles['cls']} $A {roles.get('eos', '')}".strip()
        spec = _spec(source.tokens, roles, template, extra_specials=source.special_tokens)
    # Upstream matches every longer token whole, wherever it stands.
    letters = [token for token in spec.tokens if len(token) == 1]
    words = [t for t in spec.tokens if t not in letters and t not in spec.special_tokens]
    whole = spec.replace(separators=words, fold_case=not words)
    return seqtok.Encoder(whole).backend()
