"""DNABERT-2, GENA-LM and ProtGPT2. Their vocabularies come from the hub, or from ``source=``."""

from __future__ import annotations

from typing import Any, NamedTuple

import seqtok

from ._subwords.recognising import describe

_END, _LINE_END = "<|endoftext|>", "\u010a"  # as a byte-level vocabulary writes "\n"


class _Model(NamedTuple):
    hub_id: str
    size: int
    probe: tuple[str, list[int]]
    """A text and its ids, by which the vocabulary is known."""
    fields: dict[str, Any]


_MODELS = {
    "dnabert-2": _Model("zhihan1996/DNABERT-2-117M", 4096, ("GATTACA", [260, 12]), {"kind": "dna"}),
    "gena-lm": _Model(
        "AIRI-Institute/gena-lm-bert-base-t2t",
        32_000,
        ("GATTACA", [9, 178, 6]),
        {"kind": "dna", "max_length": 512},
    ),
    "protgpt2": _Model(
        "nferruz/ProtGPT2",
        50_257,
        ("MKTAY", [1857, 355]),
        {
            "kind": "protein",
            "specials": {"bos": _END, "eos": _END, "pad": _END},
            "extra_specials": [_LINE_END],
            "spellings": {_LINE_END: "\n"},
            "template": f"{_END} $A {_END}",
            "pair_template": None,
            "max_length": 1024,
            "options": {"line_length": 60},
        },
    ),
}


@seqtok.hookimpl
def seqtok_spec(name: str) -> seqtok.NeedsSource:
    hub_id = _MODELS[name].hub_id
    return seqtok.NeedsSource(f"the tokenizer.json of {hub_id}, or its folder", default=hub_id)


@seqtok.hookimpl
def seqtok_convert(name: str, source: seqtok.Source) -> seqtok.Spec | None:
    model, backend = _MODELS[name], source.backend
    if backend is None or backend.get_vocab_size(with_added_tokens=False) != model.size:
        return None
    text, ids = model.probe
    if backend.encode(text, add_special_tokens=False).ids != ids:
        return None
    return describe(source, name=name, **model.fields | source.settings)
