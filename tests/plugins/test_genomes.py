import bz2
import gzip
import json
import lzma
import pickle
import random

import pytest
from Bio import SeqIO
from Bio.Seq import Seq

import seqtok
import seqtok_tools as st
from seqtok_glm2 import read_contigs
from support import bgzip, run, tokenizer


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


def saved(tmp_path, content, name="genome"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def contig_of(tmp_path, text, **options):
    (contig,) = read_contigs(saved(tmp_path, text), **options)
    return contig


def texts_of(tmp_path, content, **options):
    return [contig.text for contig in read_contigs(saved(tmp_path, content), **options)]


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


# Which rows make a protein

NESTED = "ATGGCTATGAAATTTTAA"
OPERON = "ATGGCTTAACCATGAAATAA"
MRNA = "mRNA 1 18 + . ID=t"


def mirrored(dna, *rows):
    """The same annotation on the other strand."""
    flipped = []
    for row in rows:
        kind, start, end, _, *rest = row.split()
        start, end = len(dna) + 1 - int(end), len(dna) + 1 - int(start)
        flipped.append(" ".join([kind, str(start), str(end), "-", *rest]))
    return gff(str(Seq(dna).reverse_complement()), *flipped)


def under(*rows):
    """CDS rows of the transcript `t`, each as its start, its end and any attributes."""
    parts = ([*row.split(), ""] for row in rows)
    return [MRNA, *(f"CDS {p[0]} {p[1]} + 0 Parent=t;{p[2]}" for p in parts)]


def proteins_of(contig):
    return sorted(p for p in contig.text.replace("<-", "<+").split("<+>") if p[:1].isupper())


@pytest.mark.parametrize(
    ("dna", "rows", "wanted"),
    [
        (NESTED, under("1 18 ID=a", "7 18 ID=b"), "MAMKF MKF"),
        (NESTED, under("1 18", "7 18"), "MAMKF MKF"),
        (NESTED, under("1 9 ID=a", "13 18 ID=a", "7 9 ID=b", "13 18 ID=b"), "MAMF MF"),
        (OPERON, under("1 9", "12 20"), "MA MK"),
        (OPERON, under("1 3 ID=a", "7 9 ID=b", "12 20 ID=c"), "M MK"),
        (OPERON, under("1 6 Derives_from=g", "12 17 Derives_from=h"), "MA MK"),
        (OPERON, under("1 6 protein_id=p", "12 17 protein_id=q"), "MA MK"),
        (
            OPERON,
            ["gene 1 20 + . ID=t", *under("1 9 protein_id=p", "12 20 protein_id=q")[1:]],
            "MA MK",
        ),
        (NESTED, ["gene 1 18 + . ID=t", *under("1 6 ID=a", "7 18 ID=b")[1:]], "MA MKF"),
        # The first exon ends in TAA, but out of frame.
        ("ATGCTAACCCAATAA", under("1 7 ID=a", "11 15 ID=b"), "MLK"),
        ("ATGTGACCAAATAA", under("1 6 transl_except=(pos:4..6%2Caa:Sec)", "9 14"), "MUK"),
        ("ATGAAATTTAA", under("1 6 ID=a", "6 11 ID=a"), "MKI"),  # a slip of one base
        (NESTED, ["SO:0000316 1 18 + 0 ID=a"], "MAMKF"),
        ("GTGAAATAA", [*under("1 6"), "stop_codon 7 9 + 0 Parent=t"], "MK"),
        ("GTGAAACCTAA", [*under("1 6"), "stop_codon 9 11 + 0 Parent=t"], "MK"),
        (OPERON, [*under("1 6", "12 17"), "stop_codon 7 9 + 0 Parent=t"], "MA MK"),
    ],
)
@pytest.mark.parametrize("write", [gff, mirrored])
def test_rows_of_each_protein(tmp_path, write, dna, rows, wanted):
    text = write(dna, *rows)
    if write is mirrored:
        text = text.replace("pos:4..6", "pos:complement(9..11)")
    assert proteins_of(contig_of(tmp_path, text)) == wanted.split()


def test_isoforms_that_share_exons_and_a_transcript(tmp_path):
    """The shape of the specification's canonical gene: its last transcript has two starts."""
    rng = random.Random(0)
    dna = rng.choices("ACG", k=900)
    isoforms = {
        ("p1", "t1"): [(121, 150), (300, 392), (500, 550), (700, 759)],
        ("p2", "t2"): [(121, 150), (500, 550), (700, 759)],
        ("p3", "t3"): [(330, 392), (500, 550), (700, 759)],
        ("p4", "t3"): [(339, 392), (500, 550), (700, 759)],
    }
    for start, codon in {121: "ATG", 330: "ATG", 339: "ATG", 757: "TAA"}.items():
        dna[start - 1 : start + 2] = codon
    dna = "".join(dna)
    rows = ["gene 100 900 + . ID=g", *(f"mRNA 100 900 + . ID=t{n};Parent=g" for n in "123")]
    wanted = []
    for (name, parent), exons in isoforms.items():
        rows += [f"CDS {start} {end} + 0 ID={name};Parent={parent}" for start, end in exons]
        spliced = Seq("".join(dna[start - 1 : end] for start, end in exons))
        wanted.append(str(spliced.translate(cds=True)))
    assert proteins_of(contig_of(tmp_path, gff(dna, *rows))) == sorted(wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (gff(NESTED, *under("1 18 ID=a", "7 18 ID=b")), "<+>MAMKF<+>MKF"),
        (gff("ATGAAATAACC", *under("1 6"), "stop_codon 7 9 + 0 Parent=t"), "<+>MK<+>cc"),
        (gff("ATGAAATAACC", "CDS 1 6 + 0 ID=a", "stop_codon 7 9 + 0 ."), "<+>MK<+>cc"),
        (gff("ATGAAATAACC", *under("1 9"), "stop_codon 7 9 + 0 Parent=t"), "<+>MK<+>cc"),
        (
            genbank(
                "ATGTGCCAAAATAA", "CDS join(1..5,8..14) /transl_except=(pos:join(4..5,8),aa:Sec)"
            ),
            "<+>MUK",
        ),
        (
            gff(
                "TTATTTTGGCACAT",
                "CDS 10 14 - 0 ID=a;transl_except=(pos:complement(join(7%2C10..11))%2Caa:Sec)",
                "CDS 1 7 - 1 ID=a",
            ),
            "<->MUK",
        ),
        # A peptide that is cut from a longer protein has no start codon.
        (gff("ATCGCTAAA", "CDS 1 9 + 0 ID=a"), "<+>IAK"),
        (genbank("ATCGCTAAA", "CDS 1..9 /transl_table=11"), "<+>IAK"),
        (genbank("ATCGCTAAA", "CDS 1..>9 /transl_table=11"), "<+>MAK"),
        (genbank("TTTAGCGAT", "CDS complement(<1..9) /transl_table=11"), "<->MAK"),
        (gff("ATCGCTAAA", "CDS 1 9 + 0 ID=a;partial=01"), "<+>MAK"),
        (gff("TTTAGCGAT", "CDS 1 9 - 0 ID=a;partial=true;start_range=.,1"), "<->MAK"),
        (genbank("ATCGCTT", "CDS 1..7 /transl_table=2 /transl_except=(pos:7,aa:TERM)"), "<+>MA"),
        # Proteins and aligned sequences under ##FASTA are not contigs.
        (gff("ATGAAATAA", "CDS 1 9 + 0 ID=a") + ">other\nMEEPQLF*\n", "<+>MK"),
        (gff("ATGTGATAA", "CDS 1 9 + 0 ID=a") + ">a\nMW*\n", "<+>MW"),
        (gff("ATGAAATAA", "cDNA_match 1 9 + . Target=e") + ">e\nATGAAATAA\n", "<+>atgaaataa"),
        (gff("ACGT", "gene 1 4 + . ID=g", "tRNA 1 4 + . Parent=g"), "<+>acgt"),
        (gff(SPLICED, *(f'CDS {p} + 0 "ID=a;Note=x,y"' for p in ("1 6", "11 16"))), "<+>MAK<+>gg"),
        (genbank("GTGAAATAA", "CDS join(<1,2..9) /transl_table=11"), "<+>VK"),
        (genbank("ATGTAA", "CDS 1..6 /pseudo").replace("/pseudo", " /pseudo \n"), "<+>atgtaa"),
    ],
)
def test_what_an_annotation_says_is_honoured(tmp_path, text, wanted):
    assert contig_of(tmp_path, text).text == wanted


def on_two_contigs(first, second):
    row = gff("", second).splitlines()[1].replace("c", "d", 1)
    return gff("ATGGCTTAA", first).replace("##FASTA", f"{row}\n##FASTA") + ">d\nATCAAATAA\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (gff(NESTED, "gene 1 18 + . ID=g"), "genes but no CDS"),
        (gff(NESTED, MRNA, "exon 1 18 + . Parent=t"), "genes but no CDS"),
        (genbank(NESTED, "gene 1..18"), "genes but no CDS"),
        (on_two_contigs("CDS 1 6 + 0 ID=a", "CDS 1 9 + 0 ID=a"), "line 2 .* another contig"),
        (on_two_contigs("CDS 1 6 + 0 Parent=t", "CDS 1 9 + 0 Parent=t"), "another contig"),
        (gff(NESTED, *under("1 9", "4 9", "13 18")), "lines 3 and 4 .* overlap"),
        (gff(NESTED, "CDS 1 6 + 0 ID=a", "CDS 10 18 - 0 ID=a"), "differ in strand"),
        (gff(SPLICED, "gene 1 16 + . ID=t", *under("1 6 ID=a", "11 16 ID=b")[1:]), "two exons or"),
        (gff(NESTED, "CDS 1 18 + 4 ID=a"), "phase"),
        (gff(NESTED, "CDS 1 18 + 0 transl_except=(pos:5..7,aa:Sec)"), "not a codon"),
        (gff(NESTED, "CDS 1 18 + 0 transl_except=Sec"), "transl_except"),
        (gff(NESTED, "CDS 1 18 + 0 ID=a") + ">c\nACGT\n", "two sequences"),
        (gff(NESTED, "CDS 1 18 + 0 ID=a") + f">a\n{NESTED}\n", "could be a contig"),
        (gff(NESTED).replace("##FASTA", "##sequence-region c 1 30"), "18 bases"),
        (genbank(NESTED, "CDS 1..3,7..18"), "cannot be read"),
        (genbank(NESTED, "CDS 1..9x"), "cannot be read"),
        (genbank(NESTED, "CDS 1..18 /note=a").replace("=a", "=a\nb"), "out of place"),
        (genbank(NESTED) + genbank(NESTED).partition("\n")[2], "no LOCUS line"),
        (genbank(NESTED)[:-3] + genbank(NESTED), "cut short"),
    ],
)
def test_a_doubtful_annotation_is_an_error(tmp_path, text, cause):
    with pytest.raises(seqtok.InvalidInputError, match=cause):
        texts_of(tmp_path, text)


def test_whole_genes_may_reuse_an_id_on_another_contig(tmp_path):
    text = on_two_contigs("CDS 1 9 + 0 ID=a", "CDS 1 9 + 0 ID=a")
    assert texts_of(tmp_path, text) == ["<+>MA", "<+>MK"]


# Genetic codes

TGA = gff("ATGTGAATATAA", "CDS 1 12 + 0 ID=a")


@pytest.mark.parametrize(
    "text", [TGA, genbank("ATGTGAATATAA", "CDS 1..12"), genbank("ATGTGATAA", "CDS 1..9")]
)
def test_an_inner_stop_asks_for_the_genetic_code(tmp_path, text):
    with pytest.raises(seqtok.InvalidInputError, match=r"codon 2 .* genetic_code="):
        contig_of(tmp_path, text)


@pytest.mark.parametrize(
    ("code", "wanted"), [(4, "MWI"), (2, "MWM"), ({"c": 2, "d": 4}, "MWM"), ('{"c": 4}', "MWI")]
)
def test_genetic_code(tmp_path, code, wanted):
    assert contig_of(tmp_path, TGA, genetic_code=code).text == f"<+>{wanted}"
    glm = pickle.loads(pickle.dumps(seqtok.get("glm2", genetic_code=code)))
    assert st.encode_file(glm, tmp_path / "genome")[0].tolist() == glm.encode(f"<+>{wanted}")


@pytest.mark.parametrize("code", ["4", '{"c": 4}'])
def test_genetic_code_on_the_command_line(tmp_path, code):
    done = run("check", "glm2", saved(tmp_path, TGA), "--option", f"genetic_code={code}", "--json")
    assert (done.returncode, json.loads(done.stdout)["residues"]) == (0, 3)


def test_a_genes_own_code_comes_first(tmp_path):
    text = TGA.replace("ID=a", "transl_table=2")
    assert contig_of(tmp_path, text, genetic_code=4).text == "<+>MWM"


@pytest.mark.parametrize(("dna", "wanted"), [("ATGTGAATATAA", "M?I"), ("ATGAAATGATAA", "MK?")])
def test_an_inner_stop_in_a_given_code_is_one_unknown_token(tmp_path, dna, wanted):
    glm, path = seqtok.get("glm2", genetic_code=11), saved(tmp_path, gff(dna, "CDS 1 12 + 0 ."))
    (ids,) = st.encode_file(glm, path)
    assert ids.tolist() == glm.encode("<+>" + wanted.replace("?", "<unk>"))
    assert st.check(glm, [path])["changes"]["unknown"]["count"] == 1


@pytest.mark.parametrize("code", [0, 7, True, 4.0, "four", {"c": 99}, {1: 4}, [4]])
def test_a_bad_genetic_code(code):
    with pytest.raises(seqtok.OptionError, match="NCBI"):
        seqtok.get("glm2", genetic_code=code)


def test_the_genetic_code_is_an_option_only_when_given():
    assert "genetic_code" not in tokenizer("glm2").spec.options


# Files as they are joined, saved and damaged

ONE_GENE = [
    genbank("ATGAAATAA", "CDS 1..9 /gene=a /note=b"),
    gff("ATGAAATAA", "CDS 1 9 + 0 gene=a;note=b"),
]
each_format = pytest.mark.parametrize("text", ONE_GENE, ids=["genbank", "gff3"])


@each_format
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_joined_files(tmp_path, text, mark):
    joined = mark + text + mark + text.replace("AAATAA", "GCTTAA")
    assert texts_of(tmp_path, joined) == ["<+>MK", "<+>MA"]


def test_files_joined_without_a_last_line_end(tmp_path):
    in_genbank, in_gff3 = ONE_GENE
    assert texts_of(tmp_path, in_genbank.rstrip() + in_genbank) == ["<+>MK"] * 2
    rows = in_gff3.partition("\n##FASTA")[0]
    for joined in (
        in_gff3.rstrip() + ">d\nACGT\n",
        in_gff3 + ">p\nMEEPQLF" + in_gff3,
        rows + in_gff3,
        rows + in_gff3.partition("\n")[2],
    ):
        with pytest.raises(seqtok.InvalidInputError, match=r"line \d+ runs into another"):
            texts_of(tmp_path, joined)
    fasta = saved(tmp_path, ">c\nATGAAATAA>d\nACGT\n", "dna.fa")
    with pytest.raises(seqtok.InvalidInputError, match=r"dna\.fa: line 2 runs into another"):
        texts_of(tmp_path, rows, fasta=fasta)


@each_format
def test_mixed_line_ends(tmp_path, text):
    rng = random.Random(0)
    for _ in range(20):
        lines = (line + rng.choice(["\n", "\r", "\r\n"]) for line in (text * 2).splitlines())
        assert texts_of(tmp_path, "".join(lines)) == ["<+>MK"] * 2


def test_a_genbank_file_of_many_blocks(tmp_path):
    text = ONE_GENE[0].replace("\n", "\r\n")
    for padding in range(2**20 - len(text), 2**20 - 10, 7):
        content = text + " " * (padding - len(text)) + "\n" + text * 2
        assert texts_of(tmp_path, content) == ["<+>MK"] * 3


@each_format
@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress])
def test_a_damaged_second_stream(tmp_path, text, compress):
    stream = compress(text.encode())
    with pytest.raises(seqtok.InvalidInputError, match="corrupt"):
        texts_of(tmp_path, stream + b"??" + stream[2:] + stream)


def test_dna_cut_at_a_bgzip_block(tmp_path):
    path = saved(tmp_path, ONE_GENE[1].partition("##FASTA")[0], "a.gff3")
    whole = bgzip(b">c\nATGAAATAA" + b"C" * 100_000)
    first_block = int.from_bytes(whole[16:18], "little") + 1
    saved(tmp_path, whole[:first_block], "a.fna.gz")
    with pytest.raises(st.FileError, match=r"a\.fna\.gz.* cut short"):
        st.encode_file(tokenizer("glm2"), path)


@each_format
def test_windows_1252_is_refused_in_names_only(tmp_path, text):
    for name in (("gene=a", "gene=Müller"), ("test", "Müller"), (">c", ">c\nATGAAATAA\n>Müller")):
        if name[0] in text:
            with pytest.raises(seqtok.InvalidInputError, match="Save the file as UTF-8"):
                texts_of(tmp_path, text.replace(*name).encode("cp1252"))
    assert contig_of(tmp_path, text.replace("gene=a", "gene=Müller")).elements[0].name == "Müller"
    ignored = text.replace("note=b", "note=Müller").replace(">c", ">c Müller")
    ignored = ignored.replace("FEATURES", "  AUTHORS   Müller\nFEATURES")
    assert texts_of(tmp_path, ignored.encode("cp1252")) == ["<+>MK"]


@pytest.mark.parametrize("name", ["NC_000932.gb", "NC_001422.gb", "NC_005816.gb", "NC_051700.gbk"])
def test_genbank_as_biopython_reads_it(sample, name):
    record = SeqIO.read(sample(f"genome/{name}"), "genbank")
    (contig,) = read_contigs(sample(f"genome/{name}"))
    wanted = [f.qualifiers["translation"][0] for f in record.features if f.type == "CDS"]
    assert (contig.id, proteins_of(contig)) == (record.id, sorted(wanted))
