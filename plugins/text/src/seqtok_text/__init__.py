"""Any ``tokenizers`` pipeline behind seqtok's interface, and the training of new ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

from ._encoder import PipelineEncoder
from ._load import spec_from
from ._train import RECIPES, train

__all__ = ["RECIPES", "train"]


@seqtok.hookimpl
def seqtok_spec() -> seqtok.NeedsSource:
    return seqtok.NeedsSource(
        "a tokenizer object, a tokenizer.json, a vocab.txt, a saved folder or a hub id, or make "
        "one with seqtok_text.train"
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "normalizer": "A tokenizers normalizer in place of the source's, or None.",
        "pre_tokenizer": "A tokenizers pre-tokenizer in place of the source's, or None.",
        "single": "A template in place of the source's, such as '[CLS] $A [SEP]'.",
        "pair": "The template for a pair, with $A and $B.",
    }


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    return spec_from(source, options)


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return PipelineEncoder(spec)


@seqtok.hookimpl
def seqtok_commands() -> list[Any]:
    from ._command import train as command  # only the tools call this hook, and they bring click

    return [command]
