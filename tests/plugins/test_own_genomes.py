"""A whole made-up genome, built from its proteins and written out by Biopython."""

import json
import random
from typing import NamedTuple

import pytest
from Bio import SeqIO
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

import seqtok_tools as st
from seqtok_glm2 import read_contigs
from support import fasta, proteins, run, tokenizer

CODONS = {amino_acid: codon for codon, amino_acid in standard_dna_table.forward_table.items()}


class Gene(NamedTuple):
    start: int
    end: int
    strand: str
    protein: str
    spacer: str
    """The DNA before it."""


def coding(protein, start="ATG"):
    return start + "".join(map(CODONS.get, protein[1:])) + "TAA"


def made_up_genome():
    rng, dna, genes = random.Random(0), "", []
    for protein in proteins(40):
        spacer = "".join(rng.choices("ACGT", k=rng.randint(1, 200)))
        strand, bases = rng.choice("+-"), coding(protein, rng.choice(["ATG", "GTG", "TTG"]))
        dna += spacer + (bases if strand == "+" else reverse_complement(bases))
        genes.append(Gene(len(dna) - len(bases), len(dna), strand, protein, spacer.lower()))
    return dna, genes


DNA, GENES = made_up_genome()
TEXT = "".join(f"<+>{gene.spacer}<{gene.strand}>{gene.protein}" for gene in GENES)


def cds(location, protein=None):
    notes = {"transl_table": [11], "note": ["a note that goes on for several lines " * 4]}
    if protein:
        notes["translation"] = [protein]
    return SeqFeature(location, type="CDS", qualifiers=notes)


def genbank(path, dna, features, topology="linear"):
    notes = {"molecule_type": "DNA", "topology": topology, "comment": "Made up.\nORIGIN unknown."}
    source = SeqFeature(SimpleLocation(0, len(dna), 1), type="source")
    record = SeqRecord(Seq(dna), "XX_1.2", "XX_1", features=[source, *features], annotations=notes)
    SeqIO.write(record, path, "genbank")
    return path


@pytest.fixture(params=["stated", "translated"])
def genome(request, tmp_path):
    features = [
        cds(
            SimpleLocation(gene.start, gene.end, int(f"{gene.strand}1")),
            gene.protein if request.param == "stated" else None,
        )
        for gene in GENES
    ]
    return genbank(tmp_path / "genome.gb", DNA, features)


def test_genbank_gives_every_protein_on_its_strand_or_the_plain_sequence(genome):
    assert [(contig.id, contig.text) for contig in read_contigs(genome)] == [("XX_1.2", TEXT)]
    assert list(st.read(genome)) == [("XX_1.2", DNA)]


def test_gff3_gives_the_same_wherever_its_dna_is(write):
    rows = "##gff-version 3\n" + "".join(
        f"p0\t.\tCDS\t{gene.start + 1}\t{gene.end}\t.\t{gene.strand}\t0\tID=g{gene.start}\n"
        for gene in GENES
    )
    inside = read_contigs(write(f"{rows}##FASTA\n{fasta([DNA])}", "inside.gff3"))
    beside = read_contigs(write(rows, "beside.gff3"), fasta=write(fasta([DNA]), "dna.fna"))
    stale = write(f"{rows}##FASTA\n{fasta(['C' * len(DNA)])}", "stale.gff3")
    overruled = read_contigs(stale, fasta=stale.with_name("dna.fna"))
    assert [contig.text for contig in (*inside, *beside, *overruled)] == [TEXT] * 3


def test_every_elements_rows_are_its_own_across_windows(genome):
    glm, (contig,) = tokenizer("glm2"), read_contigs(genome)
    windows = st.windows(glm, [contig.text], return_tensors="np")
    assert len(windows.batch.input_ids) > 2
    (rows,) = windows.stitch(windows.batch.input_ids)
    wanted = [text for gene in GENES for text in (gene.spacer, gene.protein)]
    assert [glm.decode(rows[e.residues]) for e in contig.elements] == wanted
    assert [DNA[e.bases].lower() for e in contig.elements[::2]] == wanted[::2]


def test_the_command_encodes_a_genome_and_decodes_its_markers(genome, tmp_path):
    done = run("encode", "glm2", genome, "-o", tmp_path / "corpus", "--json")
    assert json.loads(done.stdout)["records"] == 1
    decoded = json.loads(run("decode", tmp_path / "corpus", "--json").stdout)
    assert decoded == [{"id": "XX_1.2", "sequence": TEXT}]


def test_overlapping_genes_across_the_origin(tmp_path):
    gene = coding("MAMKFW")
    dna = gene[12:] + "CCCC" + gene[:12]
    features = [cds(SimpleLocation(at, 25, 1) + SimpleLocation(0, 9, 1)) for at in (13, 19)]
    (contig,) = read_contigs(genbank(tmp_path / "circle.gb", dna, features, "circular"))
    assert contig.text == "<+>cccc<+>MAMKFW<+>MKFW"


def test_a_gene_with_parts_on_both_strands(tmp_path):
    gene = coding("MAMKFW")
    dna = reverse_complement(gene[:9]) + "CCCC" + gene[9:]
    feature = cds(SimpleLocation(0, 9, -1) + SimpleLocation(13, 25, 1))
    feature.qualifiers["trans_splicing"] = [None]
    (contig,) = read_contigs(genbank(tmp_path / "trans.gb", dna, [feature]))
    assert sorted(contig.text.replace("<-", "<+").split("<+>")) == ["", "MAMKFW", "cccc"]


def test_only_a_gap_within_one_transcript_of_a_trans_spliced_gene_is_an_intron(tmp_path):
    gene = coding("MAMKFW")
    dna = gene[:6] + "CCCC" + gene[6:12] + "GGGG" + gene[12:]
    first, second, third = (SimpleLocation(*ends, 1) for ends in ((0, 6), (10, 16), (20, 29)))
    transcripts = SeqFeature(first + SimpleLocation(10, 29, 1), type="gene")
    features = [transcripts, cds(first + second + third)]
    for feature in features:
        feature.qualifiers |= {"gene": ["a"], "trans_splicing": [None]}
    (contig,) = read_contigs(genbank(tmp_path / "trans.gb", dna, features))
    assert contig.text == "<+>MAMKFW<+>cccc"


@pytest.mark.parametrize(
    "line", ["BASE COUNT        5 a      0 c", "CONTIG      join(YY_1.1:1..9)"]
)
def test_a_line_between_the_features_and_the_dna_is_no_feature(tmp_path, line):
    path = genbank(tmp_path / "old.gb", coding("MK"), [cds(SimpleLocation(0, 9, 1), "MK")])
    path.write_text(path.read_text().replace("\nORIGIN\n", f"\n{line}\nORIGIN\n"))
    assert line in path.read_text()
    assert [contig.text for contig in read_contigs(path)] == ["<+>MK"]
