"""The summaries that ``seqtok check``, ``encode`` and ``show`` print."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import seqtok_tools as st

from .output import place, record_of, say, say_json, say_table

_BAR = 30
_RARE = {"empty records": "empty", "duplicate ids": "duplicate_ids", "bad records": "skipped"}


def summary_of(
    counts: Mapping[str, int], limit: int | None, inputs: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """The part of a check's report that a finished job knows too."""

    def by_file(key: str) -> dict[str, str]:
        return {file["name"]: file[key] for file in inputs if file.get(key) is not None}

    return {**counts, "limit": limit, "kinds": by_file("kind"), "columns": by_file("column")}


def say_summary(summary: Mapping[str, Any], err: bool = False, **more: Any) -> None:
    for name, column in summary["columns"].items():
        say(f"{name}: the column {column!r} is read.", err)
    for name, kind in summary["kinds"].items():
        say(f"{name}: doubtful records are read as {'DNA' if kind == 'dna' else kind}.", err)
    limit = f"of {summary['limit']:,} tokens" if summary["limit"] else "(none known)"
    rows = {
        "records": summary["records"],
        "residues": summary["residues"],
        "unknown tokens": summary["unknown"],
        f"over the limit {limit}": summary["over_limit"],
    }
    rare = {label: summary[key] for label, key in _RARE.items() if summary[key]}
    say_table(more | rows | rare, err)


def say_corpus(corpus: st.Corpus, folder: str, as_json: bool) -> None:
    """From the manifest alone, so that it needs no plugin and reads no shard."""
    manifest = corpus.manifest
    summary = summary_of(corpus.counts, manifest["spec"]["max_length"], manifest["inputs"])
    made = {"tokenizer": manifest["spec"]["name"], "fingerprint": corpus.fingerprint}
    kept = {column["name"]: column["type"] for column in manifest.get("columns", ())}
    if as_json:
        more = {"options": manifest["options"], "kept_columns": kept, "folder": folder}
        say_json(summary | made | more)
        return
    if kept:
        made["kept columns"] = ", ".join(f"{name} ({kind})" for name, kind in kept.items())
    say_summary(summary, err=False, **made)


def say_report(report: Mapping[str, Any]) -> None:
    say_summary(report)
    if report["first_over_limit"]:
        say("")
        say("first over the limit")
        for entry in report["first_over_limit"]:
            say(f"  {record_of(entry)}: {entry['tokens']:,} tokens")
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
