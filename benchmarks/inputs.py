"""Seeded inputs. Set SEQTOK_BENCH_SEED to time inputs that nothing was tuned on."""

import os
from gzip import compress
from pathlib import Path

import numpy as np

SEED = int(os.environ.get("SEQTOK_BENCH_SEED", "0"))
RESIDUES = "LAGVSERTIDPKQNFYMHWCXBUZO"
_PER_MILLE = (97, 83, 71, 69, 66, 67, 55, 54, 59, 55, 47, 58, 39, 41, 39, 29, 24, 23, 11, 13)


def proteins(n: int) -> list[str]:
    """Proteins of natural composition; log-normal lengths, median 300, clipped to 30..1022."""
    rng = np.random.default_rng(SEED)
    ends = rng.lognormal(np.log(300), 0.65, n).clip(30, 1022).astype(int).cumsum().tolist()
    pool = np.frombuffer(RESIDUES[:20].encode(), np.uint8).repeat(_PER_MILLE)
    text = pool[rng.integers(len(pool), size=ends[-1], dtype=np.uint16)].tobytes().decode()
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def dna(length: int) -> str:
    """Uniform lower-case DNA."""
    return np.random.default_rng(SEED).bytes(length).translate(b"acgt" * 64).decode()


def decks(n: int, names: list[str]) -> list[list[str]]:
    """Decks of 60..100 cards of Zipf popularity. Names are copies, as a parser would give."""
    rng = np.random.default_rng(SEED)
    ends = rng.integers(60, 101, n).cumsum().tolist()
    weight = 1 / rng.permutation(np.arange(10, len(names) + 10))
    picks = rng.choice(len(names), ends[-1], p=weight / weight.sum())
    cards = [names[i].encode().decode() for i in picks]
    return [cards[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def write_fasta(path: str | Path, seqs: list[str], gzip: bool) -> None:
    """Write FASTA wrapped at 60 columns. Give a compressed file the suffix ``.gz``."""
    lines = []
    for i, seq in enumerate(seqs):
        lines.append(f">sp|P{i:06d}|PROT_{i} Synthetic protein\n")
        lines += [seq[j : j + 60] + "\n" for j in range(0, len(seq), 60)]
    data = "".join(lines).encode()
    Path(path).write_bytes(compress(data, 6, mtime=0) if gzip else data)


def card_names(n: int) -> list[str]:
    """Distinct names of about 17 characters."""
    words = [word[: 3 + len(word) % 4].title() for word in proteins(2 * n)]
    return [f"{a} {b} {i}" for i, (a, b) in enumerate(zip(words[::2], words[1::2], strict=True))]


def reads(n: int, length: int = 150) -> list[str]:
    """Upper-case DNA reads."""
    text = dna(n * length).upper()
    return [text[at : at + length] for at in range(0, len(text), length)]


def write_genbank(path: Path, records: int, length: int) -> None:
    """Records with a gene and its CDS, annotated as NCBI's are, about every 1,200 bases."""
    from Bio import SeqIO
    from Bio.Seq import Seq
    from Bio.SeqFeature import SeqFeature, SimpleLocation
    from Bio.SeqRecord import SeqRecord

    bases, genes, written = dna(records * length), iter(proteins(records * length // 100)), []
    for number in range(records):
        sequence = Seq(bases[number * length : (number + 1) * length])
        record = SeqRecord(sequence, f"contig{number}", annotations={"molecule_type": "DNA"})
        start, protein = 100, next(genes)
        while (end := start + 3 * len(protein) + 3) < length:
            place, tag = SimpleLocation(start, end, (1, -1)[start % 2]), {"locus_tag": f"g{start}"}
            notes = {"codon_start": 1, "transl_table": 11, "product": "hypothetical protein"}
            notes |= {"protein_id": f"WP_{start}.1", "translation": protein}
            record.features += [SeqFeature(place, "gene", qualifiers=tag)]
            record.features += [SeqFeature(place, "CDS", qualifiers=tag | notes)]
            start, protein = end + 120, next(genes)
        written.append(record)
    SeqIO.write(written, path, "genbank")
