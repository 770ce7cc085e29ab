"""``seqtok check``, ``encode`` and ``decode``."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import seqtok
import seqtok_tools as st

from . import shared
from .output import place, printable, say, say_json
from .summary import say_report, say_summary, summary_of


@click.command()
@shared.tokenizer
@shared.files
@shared.json_flag
def check(
    name: str,
    options: dict[str, Any],
    plugins: tuple[str, ...],
    files: tuple[str, ...],
    as_json: bool,
    **reading: Any,
) -> None:
    """Say what encoding the files would do. Exits 1 if a record would be refused.

    TOKENIZER is a name from `seqtok list`, a saved folder or a hub id.
    """
    report = st.check(seqtok.get(name, plugins=plugins, **options), files, **reading)
    if as_json:
        say_json(report)
    else:
        say_report(report)
    if report["skipped"]:
        say(f"Error: {place(report['changes']['refused']['first'][0])}", err=True)
        sys.exit(1)


@click.command()
@shared.tokenizer
@shared.files
@click.option(
    "-o",
    "--out",
    required=True,
    metavar="PATH",
    help="A corpus's folder, a .parquet or .jsonl file, or - for JSON lines on standard output.",
)
@click.option(
    "--keep", metavar="COLUMN", multiple=True, help="A table's column to carry. May be repeated."
)
@click.option("--skip-invalid", is_flag=True, help="Set bad records aside, and list them.")
@click.option("--overwrite", is_flag=True, help="Replace a corpus or file that is already there.")
@click.option("--workers", default=1, type=click.IntRange(1), help="Use this many processes.")
@click.option("--dask", metavar="ADDRESS", help="Use the Dask scheduler at this address.")
@click.option(
    "--shard-mb", default=64, show_default=True, type=click.IntRange(1), help="Input per shard."
)
@shared.json_flag
def encode(
    name: str,
    options: dict[str, Any],
    plugins: tuple[str, ...],
    files: tuple[str, ...],
    out: str,
    overwrite: bool,
    workers: int,
    dask: str | None,
    shard_mb: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Encode files into a corpus or one file. FILE may be '-'. Run it again to resume a corpus.

    TOKENIZER is a name from `seqtok list`, a saved folder or a hub id.
    """
    from .._corpus import single
    from .._corpus.columns import names_to_keep
    from .._corpus.layout import STDOUT, names_one_file
    from .._files.encode import Settings
    from .._files.stream import as_paths
    from .workers import ending_tidily, executor_for

    tok, paths = seqtok.get(name, plugins=plugins, **options), as_paths(files)
    settings["keep"] = names_to_keep(settings["keep"])
    is_file = names_one_file(out)
    is_stdout = is_file and out == STDOUT

    def encode_into(folder: str) -> st.Corpus:
        with executor_for(workers, dask) as executor:
            corpus = st.encode_corpus(
                tok,
                paths,
                folder,
                executor,
                overwrite=overwrite,
                shard_bytes=shard_mb << 20,
                window=1024 if dask else 4 * workers,
                **settings,
            )
        for entry in corpus.skipped():
            _say_skipped(entry)
        return corpus

    def encode_through_corpus(start: single.Start) -> tuple[Any, Any]:
        """Workers can share a folder, but not a file."""
        beside = None if is_stdout else Path(out).parent
        with TemporaryDirectory(prefix=".seqtok-", dir=beside) as scratch:
            corpus = encode_into(scratch)
            write = start(corpus.schema)
            for batch in corpus.record_batches():
                write(batch)
        return corpus.counts, corpus.manifest["inputs"]

    with ending_tidily():
        if is_file:
            with single.writer(out, paths, overwrite) as start:
                if dask or workers > 1:
                    counts, inputs = encode_through_corpus(start)
                else:
                    counts, inputs = single.encode_to(
                        start, _say_skipped, tok, paths, Settings(**settings)
                    )
        else:
            corpus = encode_into(out)
            counts, inputs = corpus.counts, corpus.manifest["inputs"]
    summary = summary_of(counts, tok.model_max_length, inputs)
    if as_json:
        say_json(summary | {"file" if is_file else "folder": str(Path(out))}, err=is_stdout)
    else:
        say_summary(summary, err=is_stdout)


def _say_skipped(entry: Mapping[str, Any]) -> None:
    say(f"Skipped: {place(entry)}", err=True)


@click.command()
@click.argument("folder", type=Path)
@shared.json_flag
def decode(folder: Path, as_json: bool) -> None:
    """Print a corpus as FASTA, with one line a sequence. Decks print as deck lists."""
    corpus = st.Corpus(folder)
    decoded = (
        zip(ids, corpus.tokenizer.batch_decode(rows, skip_special_tokens=True), strict=True)
        for ids, rows in corpus.blocks()
    )
    if as_json:
        sys.stdout.writelines(_as_json(record for block in decoded for record in block))
        return
    for block in decoded:
        sys.stdout.write("".join([_as_text(name, value) for name, value in block]))


def _as_text(name: str, value: str | list[str]) -> str:
    if isinstance(value, str):
        return f">{printable(name)}\n{printable(value)}\n"
    return f"// {printable(name)}\n" + "".join(f"1 {printable(card)}\n" for card in value)


def _as_json(records: Iterator[tuple[str, Any]]) -> Iterator[str]:
    yield "["
    for number, (name, value) in enumerate(records):
        yield ("," if number else "") + "\n" + json.dumps({"id": name, "sequence": value})
    yield "\n]\n"
