"""The tools, against what a careful user would write."""

from functools import partial

import dnaio
import torch
from transformers import AutoTokenizer

import seqtok
import seqtok_tools as st

from . import inputs
from .timing import row

esm = seqtok.get("esm2")


def _variants():
    wild = "".join(inputs.proteins(20))[:263]
    names = [
        f"{old}{i + 1}{new}"
        for i, old in enumerate(wild)
        for new in inputs.RESIDUES[:20]
        if new != old
    ][:4996]
    slow = AutoTokenizer.from_pretrained("facebook/esm2_t6_8M_UR50D")

    def by_strings():
        mutants = [
            wild[: int(name[1:-1]) - 1] + name[-1] + wild[int(name[1:-1]) :] for name in names
        ]
        return slow(mutants, return_tensors="pt")["input_ids"]

    row(
        "Variants, 4,996",
        lambda: st.variants(esm, wild, names).batch.input_ids,
        {"EsmTokenizer": by_strings},
    )


def _positions(count, width):
    seqs = inputs.proteins(count)
    ids = esm(seqs, padding=True, return_tensors="pt").input_ids
    hidden, specials = torch.randn(*ids.shape, width), torch.tensor([0, 1, 2])

    def rows():
        keep = ~torch.isin(ids, specials)
        return [hidden[i][keep[i]] for i in range(len(ids))]

    def means():
        keep = ~torch.isin(ids, specials)
        return torch.stack([hidden[i][keep[i]].mean(0) for i in range(len(ids))])

    size = f"{count} x {width}"
    row(f"per_residue, {size}", partial(st.per_residue, esm, ids, hidden), {"loop": rows})
    row(f"mean_pool, {size}", partial(st.mean_pool, esm, ids, hidden), {"loop": means})

    windows = st.windows(esm, seqs, 128, 32)
    output = torch.randn(*windows.batch.input_ids.shape, width)
    starts = [windows.start[windows.sequence == i].tolist() for i in range(count)]

    def stitched():
        results, window = [], 0
        for seq, own in zip(seqs, starts, strict=True):
            result, done = output.new_empty(len(seq), width), 0
            for start, following in zip(own, [*own[1:], None], strict=True):
                end = len(seq) if following is None else (following + start + 126) // 2
                result[done:end] = output[window, 1 + done - start : 1 + end - start]
                done, window = end, window + 1
            results.append(result)
        return results

    row(f"stitch, {size}", partial(windows.stitch, output), {"loop": stitched})


def model(_):
    _variants()
    for count, width in ((2, 320), (16, 320), (128, 1280)):
        _positions(count, width)


def readers(scratch):
    tok, reads = seqtok.get("hyenadna"), inputs.reads(200_000)
    (scratch / "fq").write_text(
        "".join(f"@read.{i} 1:N:0\n{s}\n+\n{'I' * len(s)}\n" for i, s in enumerate(reads))
    )

    def only_read():
        with dnaio.open(scratch / "fq") as file:
            return sum(1 for _ in file)

    ours = partial(st.encode_file, tok, scratch / "fq")
    row(
        "FASTQ to ids, 200,000",
        ours,
        {"dnaio, reading only": only_read},
        agree=lambda a, b: len(a) == b,
    )
