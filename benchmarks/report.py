"""Turns results into the docs' table and chart."""

import math
import re

HEADER = "| Work | seqtok | Against | Gain | Gain over HF | Over floor | Memory |\n"
HEADER += "|---|--:|---|--:|--:|--:|--:|"
_CHARTED = ("proteins", "genomes", "decks", "fasta")


def _ratio(value):
    return (
        ""
        if value is None
        else f"{value:,.0f}x"
        if value >= 20
        else f"{value:.{1 if value >= 3 else 2}f}x"
    )


def _time(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def gain(result):
    """The fastest rival, and its time over ours."""
    times = result["seconds"]
    rivals = {name: t for name, t in times.items() if name not in ("seqtok", "floor", "hf")}
    fastest = min(rivals, key=rivals.get, default=None)
    return (fastest, rivals[fastest] / times["seqtok"]) if rivals else ("", None)


def line(result):
    times, (rival, over_rival) = result["seconds"], gain(result)
    ours = times["seqtok"]
    ratios = (
        over_rival,
        times.get("hf") and times["hf"] / ours,
        times.get("floor") and ours / times["floor"],
        result.get("memory"),
    )
    label = result["label"].replace("<", "\\<").replace("*", "\\*")
    return f"| {label} | {_time(ours)} | {rival} | {' | '.join(map(_ratio, ratios))} |"


def _plugin_lines(results):
    """One line a plugin, since they all have the same four rows."""
    yield "| Tokenizer | One | Padded, 64 | Flat, 10,000 | Decode, 64 |\n|---|--:|--:|--:|--:|"
    for at in range(0, len(results), 4):
        times = [result["seconds"] for result in results[at : at + 4]]
        cells = (
            f"{_ratio(t['seqtok'] / t['esm2'])} / {_ratio(t['hf'] / t['seqtok'])}" for t in times
        )
        yield f"| `{results[at]['label'].partition(',')[0]}` | {' | '.join(cells)} |"


def write(results, docs):
    page = (docs / "speed.md").read_text("utf-8")
    tables = {
        "results": [
            HEADER,
            *(line(r) for group, rows in results.items() if group != "plugins" for r in rows),
        ],
        "plugins": _plugin_lines(results["plugins"]),
    }
    for name, lines in tables.items():
        table = "\n".join([f"<!-- {name} -->", *lines, "<!-- end -->"])
        page = re.sub(rf"(?s)<!-- {name} -->.*?<!-- end -->", lambda _, table=table: table, page)
    (docs / "speed.md").write_text(page, "utf-8")
    _chart([result for group in _CHARTED for result in results[group]], docs / "speed.png")


def _chart(results, path):
    import matplotlib.pyplot as plt

    gains = [gain(result) for result in results]
    figure, axes = plt.subplots(figsize=(7.5, 0.28 * len(results) + 1), layout="constrained")
    colours = ["#2a6f97" if value >= 2 else "#a9c6d9" for _, value in gains]
    bars = axes.barh(
        [result["label"] for result in results],
        [value - 1 for _, value in gains],
        left=1,
        color=colours,
    )
    axes.bar_label(bars, [f"{value:.1f}x {name}" for name, value in gains], padding=3, fontsize=8)
    ticks = [2**n for n in range(2 + math.ceil(math.log2(max(value for _, value in gains))))]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.minorticks_off()
    axes.axvline(2, color="grey", linestyle=":", zorder=0)
    axes.invert_yaxis()
    axes.set_xlabel("seqtok's speed over the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
