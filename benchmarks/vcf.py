"""From a VCF and a reference to batches, against a pysam loop that calls our tokenizer."""

from collections import deque
from functools import partial
from itertools import zip_longest

import numpy as np
import pysam

import seqtok
import seqtok_tools as st

from . import inputs
from .timing import row, same

ROWS, FLANK, BATCH = 100_000, 256, 256
CONTIGS, LENGTH = 4, 50_000_000


def _write_reference(path):
    genome = inputs.dna(CONTIGS * LENGTH)
    with path.open("w") as file:
        for i in range(CONTIGS):
            contig = genome[i * LENGTH : (i + 1) * LENGTH]
            file.write(f">chr{i + 1}\n")
            for at in range(0, LENGTH, 60):  # half is soft-masked
                line = contig[at : at + 60]
                file.write((line if at // 300 % 2 else line.upper()) + "\n")
    pysam.faidx(str(path))


def _write_calls(path, reference, span):
    """Sorted rows in each contig's first ``span`` bases. A tenth are indels."""
    rng = np.random.default_rng(inputs.SEED)
    lines = ["##fileformat=VCFv4.2"]
    lines += [f"##contig=<ID=chr{i + 1},length={LENGTH}>" for i in range(CONTIGS)]
    lines += ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    with pysam.FastaFile(str(reference)) as fasta:
        for contig in fasta.references:
            for start in np.sort(rng.integers(1000, span - 1000, ROWS // CONTIGS)).tolist():
                bases, kind = (
                    fasta.fetch(contig, start, start + rng.integers(2, 9)).upper(),
                    rng.random(),
                )
                ref, alt = bases[0], "CGTA"["ACGT".index(bases[0])]
                if kind < 0.1:
                    ref, alt = (ref, bases) if kind < 0.05 else (bases, ref)
                lines.append(f"{contig}\t{start + 1}\t.\t{ref}\t{alt}\t50\tPASS\t.")
    path.with_suffix("").write_text("\n".join(lines) + "\n")
    pysam.tabix_index(str(path.with_suffix("")), preset="vcf", force=True)


def _ours(tok, calls, reference):
    scan = st.vcf_variants(tok, calls, reference, FLANK)
    yield from scan.pairs(BATCH)
    yield scan.names


def _by_hand(tok, calls, reference):
    encode = partial(tok, padding=True, return_tensors="pt")
    names, wilds, mutants = [], [], []
    with pysam.VariantFile(str(calls)) as records, pysam.FastaFile(str(reference)) as fasta:
        for record in records:
            contig, pos, (ref, *alts) = record.chrom, record.pos, record.alleles
            for alt in alts:
                width = 2 * FLANK + max(len(ref), len(alt))
                start = pos - 1 - FLANK
                bases = fasta.fetch(contig, start, start + width + len(ref)).upper()
                if not bases.startswith(ref, FLANK):
                    raise ValueError(f"REF differs at {contig}:{pos}")
                names.append(f"{contig}:{pos}:{ref}>{alt}")
                wilds.append(bases[:width])
                mutants.append((bases[:FLANK] + alt + bases[FLANK + len(ref) :])[:width])
                if len(wilds) == BATCH:
                    yield encode(wilds), encode(mutants)
                    wilds, mutants = [], []
    if wilds:
        yield encode(wilds), encode(mutants)
    yield names


def vcf(scratch):
    reference, calls = scratch / "reference.fa", scratch / "calls.vcf.gz"
    _write_reference(reference)
    for label, span in (("dense", 1_000_000), ("sparse", LENGTH)):
        _write_calls(calls, reference, span)
        for name in ("hyenadna", "nt-v2"):
            ours, by_hand = (
                partial(f, seqtok.get(name), calls, reference) for f in (_ours, _by_hand)
            )
            if not all(same(a, b) for a, b in zip_longest(ours(), by_hand())):
                raise SystemExit(f"{label}, {name}: the pysam loop and seqtok disagree")
            row(
                f"VCF to batches, {ROWS:,} {label}, {name}",
                lambda ours=ours: deque(ours(), 0),
                {"pysam loop": lambda by_hand=by_hand: deque(by_hand(), 0)},
                agree=None,
                seconds=3,
            )
