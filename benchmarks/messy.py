"""Messy input, against the same call on clean input."""

import re
from functools import partial

import seqtok
import seqtok_tools as st

from . import inputs
from .timing import row

MESSES = {
    "lower case": str.lower,
    "final *": "{}*".format,
    "<mask> in each": lambda seq: f"{seq[:9]}<mask>{seq[10:]}",
    "line end in each": "{}\n".format,
}


def _against_clean(label, call, messy, clean):
    row(label, partial(call, messy), {"clean": partial(call, clean)}, agree=None)


def messy(scratch):
    esm, glm, nt = map(seqtok.get, ("esm2", "glm2", "nt-v2"))
    padded = partial(esm, padding=True, return_tensors="np")
    seq = "".join(inputs.proteins(20))[:350]
    for name, mess in MESSES.items():
        _against_clean(f"One protein, {name}", esm.encode, mess(seq), seq)
        for label, call, count in (
            ("Padded", padded, 64),
            ("Padded", padded, 10_000),
            ("Flat", esm.encode_flat, 10_000),
        ):
            seqs = inputs.proteins(count)
            _against_clean(f"{label} {count:,}, {name}", call, list(map(mess, seqs)), seqs)

    dna = inputs.dna(10**7)
    for name, text in {
        "upper case": dna.upper(),
        "soft-masked": re.sub("(.{300}).{300}", lambda m: m[1].upper() + m[0][300:], dna),
        "10% N": re.sub("(.{900}).{100}", r"\1" + "N" * 100, dna),
        "one R in 10,000": re.sub("(.{9999}).", r"\1R", dna),
    }.items():
        _against_clean(f"Genome 10 Mb, {name}", partial(glm.encode_flat, verbose=False), text, dna)
    dna = dna[: 10**6]
    _against_clean(
        "6-mers 1 Mb, one N in 1,000",
        partial(nt.encode_flat, verbose=False),
        re.sub("(.{999}).", r"\1N", dna),
        dna,
    )

    seqs = inputs.proteins(100_000)
    clean, starred, crlf = (scratch / name for name in ("clean", "starred", "crlf"))
    inputs.write_fasta(clean, seqs, gzip=False)
    inputs.write_fasta(starred, [seq + "*" for seq in seqs], gzip=False)
    crlf.write_bytes(clean.read_bytes().replace(b"\n", b"\r\n"))
    _against_clean("FASTA 100,000, final *", partial(st.encode_file, esm), starred, clean)
    _against_clean("FASTA 100,000, CRLF", partial(st.encode_file, esm), crlf, clean)
