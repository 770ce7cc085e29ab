"""``seqtok check``, ``encode`` and ``decode``."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

import seqtok
import seqtok_tools as st

from . import shared
from .output import place, printable, say, say_json, say_table

_BAR = 30


def _summary(counts: Mapping[str, Any], limit: int | None) -> None:
    rows = {
        "records": counts["records"],
        "residues": counts["residues"],
        "unknown tokens": counts["unknown"],
        f"over the limit of {limit:,} tokens" if limit else "over the limit (none known)": counts[
            "over_limit"
        ],
    }
    rare = {"empty records": "empty", "duplicate ids": "duplicate_ids", "bad records": "skipped"}
    say_table(rows | {label: counts[key] for label, key in rare.items() if counts[key]})


def _say_kinds(kinds: Mapping[str, str]) -> None:
    for name, kind in kinds.items():
        say(f"{name}: every record is read as {'DNA' if kind == 'dna' else kind}.")


@click.command()
@shared.tokenizer
@shared.files
@shared.json_flag
def check(
    name: str, options: dict[str, Any], files: tuple[str, ...], as_json: bool, **reading: Any
) -> None:
    """Say what encoding the files would do. Exits 1 if a record would be refused."""
    report = st.check(seqtok.get(name, **options), files, **reading)
    if as_json:
        say_json(report)
    else:
        _say_kinds(report["kinds"])
        _summary(report, report["limit"])
        say("")
        say("length in tokens")
        most = max((row["records"] for row in report["lengths"]), default=1)
        for row in report["lengths"]:
            bar = "#" * -(-_BAR * row["records"] // most)
            say(f"  {row['from']:>11,} to {row['to']:<11,} {row['records']:>11,}  {bar}")
        say("")
        for change, found in report["changes"].items():
            say(f"{change}: {found['count']:,}")
            for entry in found["first"]:
                say(f"  {place(entry)}")
    if report["skipped"]:
        say(f"Error: {place(report['changes']['refused']['first'][0])}", err=True)
        sys.exit(1)


@click.command()
@shared.tokenizer
@shared.files
@click.option("-o", "--out", required=True, type=Path, help="The folder for the corpus.")
@click.option("--skip-invalid", is_flag=True, help="Set bad records aside, and list them.")
@click.option("--overwrite", is_flag=True, help="Replace a corpus that is already there.")
@click.option("--workers", default=1, type=click.IntRange(1), help="Use this many processes.")
@click.option("--dask", metavar="ADDRESS", help="Use the Dask scheduler at this address.")
@click.option(
    "--shard-mb", default=64, show_default=True, type=click.IntRange(1), help="Input per shard."
)
@shared.json_flag
def encode(
    name: str,
    options: dict[str, Any],
    files: tuple[str, ...],
    out: Path,
    workers: int,
    dask: str | None,
    shard_mb: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Encode files into a corpus. FILE may be '-'. Run it again to resume."""
    from .workers import executor_for

    tok = seqtok.get(name, **options)
    with executor_for(workers, dask) as executor:
        window = 1024 if dask else 4 * workers
        corpus = st.encode_corpus(
            tok, files, out, executor, shard_bytes=shard_mb << 20, window=window, **settings
        )
    for entry in corpus.skipped():
        say(f"Skipped: {place(entry)}", err=True)
    kinds = {file["name"]: file["kind"] for file in corpus.manifest["inputs"] if file["kind"]}
    if as_json:
        say_json(
            {**corpus.counts, "limit": tok.model_max_length, "kinds": kinds, "folder": str(out)}
        )
    else:
        _say_kinds(kinds)
        _summary(corpus.counts, tok.model_max_length)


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
