"""Turns results into the docs' table and chart."""

import math
import re

CPUS = ("avx2", "all")
HEADER = "| Work | CPU | seqtok | Against | Gain | Gain over HF | Over floor | Memory |\n"
HEADER += "|---|---|--:|---|--:|--:|--:|--:|"
_DOCS_HEADER = "| Work | Fastest peer | Gain, AVX2 | Gain, AVX-512 | Time, AVX2 | Over HF, AVX2 |\n"
_DOCS_HEADER += "|---|---|--:|--:|--:|--:|"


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
    cells = (label, result["cpu"], _time(ours), rival, *map(_ratio, ratios))
    return f"| {' | '.join(cells)} |"


def write(results, docs):
    limited, whole = ([result for result in results if result["cpu"] == cpu] for cpu in CPUS)
    lines = ["<!-- results -->", _DOCS_HEADER]
    for result, other in zip(limited, whole, strict=True):
        times, (rival, over_rival) = result["seconds"], gain(result)
        over_hf = times.get("hf") and times["hf"] / times["seqtok"]
        cells = (
            _ratio(over_rival),
            _ratio(gain(other)[1]),
            _time(times["seqtok"]),
            _ratio(over_hf),
        )
        lines.append(f"| {result['label']} | {rival} | {' | '.join(cells)} |")
    table = "\n".join([*lines, "<!-- end -->"])
    page = (docs / "speed.md").read_text("utf-8")
    page = re.sub(r"(?s)<!-- results -->.*?<!-- end -->", lambda _: table, page)
    (docs / "speed.md").write_text(page, "utf-8")
    _chart(limited, docs / "speed.png")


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
    axes.set_xlabel("seqtok's speed over the fastest peer, with AVX2 only")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
