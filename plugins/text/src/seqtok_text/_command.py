"""``seqtok train``."""

from __future__ import annotations

import json
from pathlib import Path

import click

import seqtok

from . import _train


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@click.option("-o", "--out", required=True, type=Path, help="The folder to save the tokenizer in.")
@click.option("--recipe", help="bert (for text, by default), bpe (for sequences) or unigram.")
@click.option("--vocab-size", default=30522, show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace a tokenizer that is already there.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def train(
    files: tuple[Path, ...],
    out: Path,
    recipe: str | None,
    vocab_size: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train a vocabulary on files of text or of sequences."""
    if not overwrite and (earlier := seqtok.tokenizer_files(out)):
        raise FileExistsError(f"{earlier[0]} is there already. Pass --overwrite to replace it.")
    tok = _train.train(files, recipe, vocab_size)
    tok.save_pretrained(out)
    recipe = recipe or ("bpe" if tok.spec.is_sequence else "bert")
    result = {"folder": str(out), "recipe": recipe, "vocab_size": len(tok)}
    table = (f"{key:<10}  {repr(str(value))[1:-1]}" for key, value in result.items())
    click.echo(json.dumps(result, indent=2) if as_json else "\n".join(table))
