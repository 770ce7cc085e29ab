"""``seqtok list`` and ``show``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import seqtok
import seqtok_tools as st

from . import shared
from .output import say, say_json, say_table
from .summary import say_corpus


@click.command("list")
@click.option("--addons", "only_addons", is_flag=True, help="List the add-ons alone.")
@shared.json_flag
def list_(only_addons: bool, as_json: bool) -> None:
    """List the installed tokenizers and add-ons, and their packages.

    With --json, the list holds the tokenizers, or with --addons the add-ons.
    """
    packages = _packages(only_addons)
    if as_json:
        say_json([{"name": name, "package": package} for name, package in packages.items()])
        return
    say_table(packages)
    if not only_addons and (addons := _packages(addons=True)):
        say("")
        say("add-ons, for --plugin")
        say_table(addons)


def _packages(addons: bool) -> dict[str, str]:
    return {name: " and ".join(owners) for name, owners in seqtok.providers(addons).items()}


@click.command()
@shared.tokenizer
@click.option("--text", help="Show each stage for this text. For a deck, put ';' between names.")
@shared.json_flag
def show(
    name: str, options: dict[str, Any], plugins: tuple[str, ...], text: str | None, as_json: bool
) -> None:
    """Describe a tokenizer or a corpus, or show what its tokenizer makes of a text.

    TOKENIZER is a name from `seqtok list`, a saved folder or a hub id.
    """
    if not _is_corpus(name, options):
        tok = seqtok.get(name, plugins=plugins, **options)
    elif options or plugins:
        raise click.UsageError("A corpus has its own tokenizer. Leave out --option and --plugin.")
    elif text is None:
        say_corpus(st.Corpus(name), name, as_json)
        return
    else:
        tok = st.Corpus(name).tokenizer
    facts = _facts(tok) if text is None else _stages(tok, text)
    if as_json:
        say_json(facts)
    else:
        lines = facts.pop("option_help", None)
        say_table({key: _plain(value) for key, value in facts.items()})
        if lines:
            say("")
            say("its own options, for --option")
            say_table(lines)


def _is_corpus(name: str, options: dict[str, Any]) -> bool:
    """Any folder that holds no tokenizer, so that a damaged corpus is reported as that."""
    if name in seqtok.available() or not Path(name).is_dir() or "subfolder" in options:
        return False
    return Path(name, "manifest.json").exists() or not seqtok.tokenizer_files(name)


def _facts(tok: seqtok.Tokenizer) -> dict[str, Any]:
    spec = tok.spec
    return {
        "name": spec.name,
        "kind": spec.kind,
        "vocab_size": len(tok),
        "template": spec.template,
        "pair_template": spec.pair_template,
        "model_max_length": spec.max_length,
        "specials": {token: spec.vocab[token] for token in spec.specials.values()},
        "options": {**spec.options, "invalid": spec.invalid, "padding_side": spec.padding_side},
        "option_help": tok.option_help,
        "first_tokens": list(spec.tokens[:40]),
    }


def _stages(tok: seqtok.Tokenizer, text: str) -> dict[str, Any]:
    names = [name.strip() for name in text.split(";")] if tok.spec.kind == "names" else None
    batch = tok(names or text, return_special_tokens_mask=True, verbose=False)
    ids = batch.input_ids
    own = [i for i, special in enumerate(batch.special_tokens_mask) if not special]
    if tok.spec.kind == "text":
        backend = tok.backend_tokenizer
        fold, cut = backend.normalizer, backend.pre_tokenizer  # a Sequence of them can be falsy
        normalized = text if fold is None else fold.normalize_str(text)
        whole = [(normalized, (0, len(normalized)))]
        pieces = whole if cut is None else cut.pre_tokenize_str(normalized)
    else:
        normalized = tok.decode([ids[i] for i in own])
        pieces = _pieces(tok, text, names, own)
    return {
        "normalized": normalized,
        "pieces": [[piece, *span] for piece, span in pieces],
        "tokens": tok.convert_ids_to_tokens(ids),
        "ids": ids,
    }


def _pieces(tok: seqtok.Tokenizer, text: str, names: list[str] | None, own: list[int]) -> Any:
    """What each of the text's own tokens came from, and where."""
    try:
        offsets = tok(names or text, return_offsets_mapping=True, verbose=False).offset_mapping
    except seqtok.OptionError:  # an add-on may move the text, and then there are no offsets
        return []
    spans = [offsets[i] for i in own]
    return zip(names or [text[start:end] for start, end in spans], spans, strict=True)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return " ".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, list):
        return " ".join("{!r}[{}:{}]".format(*v) if isinstance(v, list) else str(v) for v in value)
    return "none" if value is None else value
