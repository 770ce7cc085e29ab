import gzip

import pytest
from Bio import SeqIO

import seqtok
import seqtok_tools as st
from seqtok_glm2 import read_contigs
from support import tokenizer


def genbank(dna, *features, shape="linear"):
    lines = [
        f"LOCUS       test{len(dna):>24} bp    DNA     {shape:<8} BCT 01-JAN-2020",
        "FEATURES             Location/Qualifiers",
    ]
    for feature in features:
        kind, location, *notes = feature.split()
        lines += [f"     {kind:<16}{location}", *(" " * 21 + note for note in notes)]
    return "\n".join([*lines, "ORIGIN", f"        1 {dna}", "//", ""])


def gff(dna, *rows):
    lines = ["\t".join(["c", ".", *row.split()[:3], ".", *row.split()[3:]]) for row in rows]
    return "\n".join(["##gff-version 3", *lines, "##FASTA", ">c", dna, ""])


def contig_of(tmp_path, text):
    (tmp_path / "genome").write_text(text)
    (contig,) = read_contigs(tmp_path / "genome")
    return contig


CIRCLE = "region 1 15 + . Is_circular=true"
SPLICED = "ATGGCTCCCCAAATAAGG"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (genbank("AAATAACCCATGGCT", "CDS join(10..15,1..6)", shape="circular"), "<+>ccc<+>MAK"),
        (gff("AAATAACCCATGGCT", CIRCLE, "CDS 10 21 + 0 ID=a"), "<+>ccc<+>MAK"),
        (gff("AAATAACCCATGGCT", CIRCLE, "CDS 1 6 + 0 ID=a", "CDS 10 15 + 0 ID=a"), "<+>ccc<+>MAK"),
        (gff("AGCCATGGGTTATTT", CIRCLE, "CDS 10 21 - 0 ID=a"), "<->MAK<+>ggg"),
        (genbank("GGTTATTTCATCC", "CDS complement(3..11)"), "<+>gg<->MK<+>cc"),
        (genbank(SPLICED, "CDS join(1..6,11..16)"), "<+>MAK<+>gg"),
        (
            gff(
                SPLICED,
                "mRNA 1 16 + . ID=t",
                "CDS 11 16 + 0 ID=b;Parent=t",
                "CDS 1 6 + 0 ID=a;Parent=t",
            ),
            "<+>MAK<+>gg",
        ),
        (genbank(SPLICED, "CDS join(1..6,11..16) /trans_splicing"), "<+>MAK<+>cccc<+>gg"),
        (
            gff(SPLICED, *(f"CDS {p} + 0 ID=a;exception=trans-splicing" for p in ("1 6", "11 16"))),
            "<+>MAK<+>cccc<+>gg",
        ),
        (genbank("GTGTGATAA", "CDS 1..9 /transl_table=4"), "<+>MW"),
        (genbank("GTGAAATAA", "CDS <1..9 /transl_table=11"), "<+>VK"),
        (gff("GTGAAATAA", "CDS 1 9 + 0 ID=a;partial=10"), "<+>VK"),
        (genbank("CGTGAAATAA", "CDS <1..10 /codon_start=2"), "<+>VK"),
        (genbank("ATGTGATAA", "CDS 1..9 /transl_except=(pos:4..6,aa:Sec)"), "<+>MU"),
        (genbank("ATGAAATAA", 'CDS 1..9 /translation="WW"'), "<+>WW"),
        (genbank("ATGAAATAAN", "CDS 1..9 /pseudo", "tRNA 2..5"), "<+>atgaaataan"),
        (gff("ATGAAATAA", "pseudogene 1 9 + . ID=g", "CDS 1 9 + 0 Parent=g"), "<+>atgaaataa"),
        (genbank("ATGATGAAATAA", "CDS 4..12", "CDS 1..12"), "<+>MMK<+>MK"),
    ],
)
def test_contig_text(tmp_path, text, wanted):
    assert contig_of(tmp_path, text).text == wanted


def test_gff3_finds_its_fasta(tmp_path):
    (tmp_path / "a.gff3").write_text(gff("", "CDS 1 9 + 0 ID=a").partition("##FASTA")[0])
    with pytest.raises(seqtok.InvalidInputError, match="fasta="):
        list(read_contigs(tmp_path / "a.gff3"))
    (tmp_path / "a.fna.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf>c x\r\nATGAAATAA\r\n"))
    for fasta in (None, tmp_path / "a.fna.gz"):
        assert [contig.text for contig in read_contigs(tmp_path / "a.gff3", fasta)] == ["<+>MK"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (genbank("ATGAAATAA")[:-4], "cut short"),
        (genbank("ATGAAATAA").replace("AAAT", "T"), "6 bases"),
        (genbank("ATGAAATAA", "CDS 1..12"), "ends after"),
        (genbank("ATGAAATAA", "CDS 1..9 /transl_table=99"), "genetic code"),
        (gff("ATG", "CDS x 9 + 0 ID=a"), "line 2"),
        (gff("ATG", "CDS 1 3 + 0 ID=a").replace(">c", ">d"), "no sequence is named 'c'"),
        (">c\nACGT\n", "not GenBank or GFF3"),
    ],
)
def test_damage_is_an_error(tmp_path, text, cause):
    with pytest.raises(seqtok.InvalidInputError, match=cause):
        contig_of(tmp_path, text)


def elements(path, **options):
    """Each element, with the text of its token span."""
    glm, (contig,) = tokenizer("glm2"), read_contigs(path, **options)
    ids = glm.encode(contig.text, verbose=False)
    assert all(glm.decode(ids[e.tokens.start - 1]) == f"<{e.strand}>" for e in contig.elements)
    return [(e, glm.decode(ids[e.tokens], skip_special_tokens=True)) for e in contig.elements]


@pytest.mark.parametrize(("name", "minus"), [("NC_005816", 3), ("NC_000932", 55)])
def test_real_proteins(sample, name, minus):
    genes = [(e, text) for e, text in elements(sample(f"genome/{name}.gb")) if e.kind == "cds"]
    wanted = [str(record.seq) for record in SeqIO.parse(sample(f"genome/{name}.faa"), "fasta")]
    assert sorted(text for _, text in genes) == sorted(wanted)
    assert sum(e.strand == "-" for e, _ in genes) == minus  # one has parts on both strands


def test_genes_across_the_origin_of_phix174(sample):
    found = elements(sample("genome/NC_001422.gb"))
    record = SeqIO.read(sample("genome/NC_001422.gb"), "genbank")
    coding = {at for feature in record.features if feature.type == "CDS" for at in feature.location}
    assert sum(e.kind == "cds" for e, _ in found) == 11
    assert sum(len(text) for e, text in found if e.kind == "dna") == 5386 - len(coding)


def test_genbank_and_gff3_agree_but_for_literal_starts(sample):
    genbank, gff3 = (
        elements(sample("genome/NC_051700.gbk")),
        elements(sample("genome/NC_051700.gff3")),
    )
    assert gff3 == elements(sample("genome/NC_051700.gff3"), fasta=sample("genome/NC_051700.fna"))
    assert [(e, text[1:]) for e, text in genbank] == [(e, text[1:]) for e, text in gff3]
    # The thirteenth that GenBank does not start with M runs off the contig, and has no start codon.
    assert [b[1][0] for a, b in zip(genbank, gff3, strict=True) if a != b] == ["M"] * 12
    assert sum(len(text) for e, text in gff3 if e.kind == "cds") == 18_779


@pytest.mark.parametrize(
    ("locus", "name"),
    [
        ("NODE_1_cov_12.349 bp DNA linear", "NODE_1_cov_12.34"),
        ("my plasmid 9 bp ds-DNA circular", "my plasmid"),
    ],
)
def test_first_lines_as_programs_write_them(tmp_path, locus, name):
    rest = genbank("ATGAAATAA", "CDS 1..9").partition("\n")[2]
    contig = contig_of(tmp_path, f"LOCUS       {locus}\nACCESSION   .\nVERSION     .\n{rest}")
    assert (contig.id, contig.text) == (name, "<+>MK")


def test_exons_are_never_taken_for_genes(tmp_path):
    exons = ("CDS 1 6 + 0 ID=a;Parent=t", "CDS 11 16 + 0 ID=b;Parent=t")
    assert contig_of(tmp_path, gff(SPLICED, *exons)).text == "<+>MAK<+>gg"
    assert contig_of(tmp_path, gff("ATGTAA", "CDS 1 6 + 0 pseudogene=unknown")).text == "<+>atgtaa"
    with pytest.raises(seqtok.InvalidInputError, match="GTF"):
        contig_of(tmp_path, gff(SPLICED, *exons).replace("ID=a;", 'transcript_id "t";'))


def test_an_elements_three_places(tmp_path):
    text = genbank("CCATGGCTTAAGGTTATTTCAT", "CDS 3..11", "CDS complement(14..22)")
    assert [element[3:] for element in contig_of(tmp_path, text).elements] == [
        (slice(1, 3), slice(0, 2), slice(0, 2)),
        (slice(4, 6), slice(2, 4), slice(2, 11)),
        (slice(7, 9), slice(4, 6), slice(11, 13)),
        (slice(10, 12), slice(6, 8), slice(13, 22)),
    ]
    circle = genbank("AAATAACCCATGGCT", "CDS join(10..15,1..6)", shape="circular")
    assert contig_of(tmp_path, circle).elements[1].bases == slice(9, 21)


def test_every_genes_rows_are_its_own(sample):
    glm, (contig,) = tokenizer("glm2"), read_contigs(sample("genome/NC_000932.gb"))
    windows = st.windows(glm, [contig.text], return_tensors="np")
    (rows,) = windows.stitch(windows.batch.input_ids)
    found = [glm.decode(rows[e.residues], True) for e in contig.elements if e.kind == "cds"]
    wanted = [str(record.seq) for record in SeqIO.parse(sample("genome/NC_000932.faa"), "fasta")]
    assert sorted(found) == sorted(wanted)
    dna = str(SeqIO.read(sample("genome/NC_000932.gb"), "genbank").seq).lower()
    between = [e for e in contig.elements if e.kind == "dna"]
    assert [glm.decode(rows[e.residues]) for e in between] == [dna[e.bases] for e in between]
