"""Files as people really save them read like clean ones, and damaged ones are errors."""

import bz2
import gzip
import lzma
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import AMINO_ACIDS, bgzip, blocks_of, esm_ids, fasta, proteins, tokenizer, zstd

SEQS = ["MKTAYIAKQRQISFVKSHFSRQ", "NA", "", "GIVEQCCTSICSLYQLENYCN"]
RECORDS = [(f"p{i}", seq) for i, seq in enumerate(SEQS)]
FASTQ = "".join(f"@{name} x\n{seq}\n+\n{'@' * len(seq)}\n" for name, seq in RECORDS)
CSV = "id,note,sequence\n" + "".join(f'{name},"a, b",{seq}\n' for name, seq in RECORDS)
esm = tokenizer("esm2")


HABITS = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": "\ufeff{}".format,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last line end": str.rstrip,
    "title": "My proteins\n{}".format,
    "comment": "# exported today\n{}".format,
    "spaces": lambda text: text.replace("KQR", "K Q\tR"),
    "trailing spaces": lambda text: text.replace("\n", " \n").replace('" ', '"'),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("text", [fasta(SEQS, 10), FASTQ, CSV], ids=["fasta", "fastq", "csv"])
def test_ordinary_habits_change_nothing(write, text, habit):
    path = write(HABITS[habit](text))
    for size in (1 << 20, 7):
        with blocks_of(size):
            assert list(st.read(path)) == RECORDS
            assert st.encode_file(esm, path).tolist() == [esm_ids(seq) for seq in SEQS]


@settings(max_examples=200)
@given(
    hs.lists(
        hs.tuples(hs.text("ab>é|", max_size=4), hs.text(AMINO_ACIDS, max_size=40)),
        min_size=1,
        max_size=6,
    ),
    hs.integers(1, 50),
    hs.integers(4, 90),
    hs.sampled_from(["\n", "\r\n", "\n;a > b\n", "\n\n"]),
    hs.sampled_from(["esm2", "esm1", "progen2"]),
)
def test_any_wrapping_and_any_block_size(tmp_path_factory, records, width, size, end, model):
    def wrap(text):
        return [text[i : i + width] for i in range(0, len(text), width)]

    path, tok = tmp_path_factory.mktemp("wrap") / "input", tokenizer(model)
    as_fasta = [line for name, seq in records for line in (f">{name}", *wrap(seq))]
    as_fastq = [
        line
        for name, seq in records
        for line in (f"@{name}", *wrap(seq), "+", *wrap(("@+>" * 20)[: len(seq)]))
    ]
    for text in (end.join(as_fasta), end.replace(";a > b", "").join(as_fastq)):
        path.write_bytes(text.encode())
        with blocks_of(size):
            assert list(st.read(path)) == records
            assert st.encode_file(tok, path, any_kind=True).tolist() == [
                tok.encode(seq) for _, seq in records
            ]


@pytest.mark.parametrize(
    "content",
    [b"> p0 caf\xe9\n MK\n!x\n  >p1\n#y\nT", b">p0\nMK\n\xef\xbb\xbf>p1\nT\n"],
    ids=["indents, comments and Latin-1", "two files joined"],
)
def test_odd_fasta(write, content):
    assert list(st.read(write(content))) == [("p0", "MK"), ("p1", "T")]


def test_saprot_lines_that_start_with_a_hash_are_sequence(write):
    assert st.encode_file(tokenizer("saprot"), write(">a\nMa\n#d\n")).tolist() == [[0, 230, 433, 2]]


def test_one_sequence_a_line(write):
    assert list(st.read(write("# mine\r\nMK T\r\n\r\nNA"))) == [("1", "MKT"), ("2", "NA")]
    assert list(st.read(write("sequence\nMKT\nNA\n"))) == [("1", "MKT"), ("2", "NA")]
    text = tokenizer("text")
    assert (
        st.encode_file(text, write("> a, b\n# c\n")).tolist() == text(["> a, b", "# c"]).input_ids
    )


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", ";").replace("a; b", "a, b"),
        CSV.replace(",", "\t"),
        "Protein sequences,,\n,,\n" + CSV.replace("\np1", "\n,,\np1"),
        CSV.replace("\np0", "\n,(text),\np0") + "Total,4,\n",
        "sep=,\n" + CSV.replace("\n", ",\n"),
        CSV.replace("sequence", "VH_domain"),
        CSV.replace("a, b", "a\nb"),
        "".join(f"{name},{seq}\n" for name, seq in RECORDS),
    ],
    ids=[
        "semicolons",
        "tabs",
        "title and empty rows",
        "units and total",
        "spare column",
        "by content",
        "quoted line end",
        "no header",
    ],
)
def test_tables(write, text):
    assert list(st.read(write(text, "table.csv"))) == RECORDS


def test_two_possible_columns_need_a_choice(write):
    path = write("name,heavy,light\na,EVQLV,DIQMT\n")
    with pytest.raises(st.FileError, match="'heavy' and 'light'"):
        list(st.read(path))
    assert list(st.read(path, column="light")) == [("a", "DIQMT")]


def test_parquet(tmp_path):
    pd.DataFrame({"score": 1.5, "id": [f"p{i}" for i in range(4)], "aa": SEQS}).to_parquet(
        tmp_path / "t"
    )
    assert list(st.read(tmp_path / "t")) == RECORDS
    pd.DataFrame({"id": [7, 8], "seq": ["MK", None]}).to_parquet(tmp_path / "t")
    with pytest.raises(st.FileError, match=r"record 2 \('8'\): None is not text"):
        st.encode_file(esm, tmp_path / "t")
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes()[:-9])
    with pytest.raises(st.FileError, match="cut short"):
        list(st.read(tmp_path / "t"))


def test_a3m_loses_insertions_or_gaps(write):
    path = write(">ss_pred\nCHE\n>q\nMKT\n>h\nM-laT\n", "x.a3m")
    assert list(st.read(path)) == [("q", "MKT"), ("h", "M-laT")]
    assert st.encode_file(tokenizer("esm-msa"), path)[1].tolist() == esm_ids("M-T")[:-1]
    assert st.encode_file(esm, path)[1].tolist() == esm_ids("MLAT")
    with blocks_of(8), pytest.raises(st.FileError, match=r"record 3 .*2 columns"):
        st.encode_file(tokenizer("esm-msa"), write(fasta(["MKT", "M-T", "MK"])))


@pytest.mark.parametrize("compress", [gzip.compress, bgzip, bz2.compress, lzma.compress, zstd])
def test_compressed_files_are_whole_or_an_error(write, compress):
    seqs = proteins(500)
    packed = compress(fasta(seqs).encode())
    assert [record.sequence for record in st.read(write(packed))] == seqs
    for end in (20, len(packed) // 2, -28, -1):
        with pytest.raises(st.FileError, match="input: the file is cut short"):
            list(st.read(write(packed[:end])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nMK\n>b c\nMK\nT0\n", r"input, record 2 \('b'\), position 4: '0'"),
        (FASTQ[:-5], r"record 4 \('p3'\): the file ends"),
        (FASTQ.replace("NA\n", "N\n"), r"record 2 \('p1'\): its quality"),
        (CSV[:-30], "record 4: this row has 1 cells"),
        (CSV[:-25], "quotes"),
        (SEQS[0] + "\n" + fasta(SEQS), "before the first header"),
        (fasta(SEQS).encode("utf-16"), "UTF-16"),
        ("LOCUS       x\n", "annotated genome"),
        (b"\x89PNG\0\0\0", "not a text file"),
    ],
)
def test_an_error_names_place_and_cause(write, content, message):
    with pytest.raises(st.FileError, match=message):
        st.encode_file(esm, write(content))


def test_limits(write):
    with pytest.raises(st.FileError, match="header is longer than the limit"):
        list(st.read(write(">" + "a" * (20 << 20) + "\nMK\n")))
    with blocks_of(64), mock.patch("seqtok_tools._files.block.MAX_RECORD", 500):
        for text in (fasta(["A" * 700]), "A" * 700, f"@a\n{'A' * 3000}\n+\n"):
            with pytest.raises(st.FileError, match="longer than the limit of 500"):
                list(st.read(write(text)))


def test_the_wrong_kind_of_file_is_refused_unless_one_insists(write):
    dna = write(fasta(["ACGTTGCAACGTNACGT"]), "dna")
    with pytest.raises(st.FileError, match=r"looks like nucleotides.*any_kind=True"):
        st.encode_file(esm, dna)
    assert len(st.encode_file(esm, dna, any_kind=True)) == 1
    assert len(st.encode_file(esm, write(fasta(["CAT", "NA"])))) == 2
    with pytest.raises(st.FileError, match="looks like proteins"):
        st.encode_file(tokenizer("evo"), write(fasta(SEQS)))


def test_glm2_settles_the_kind_once_for_a_file(write):
    glm = tokenizer("glm2")
    assert st.encode_file(glm, write(fasta(["CAT", *SEQS])))[0].tolist() == [23, 5, 11]
    assert st.encode_file(glm, write(fasta(["ACR", "ACGT" * 9])))[0].tolist() == [33, 29, 31, 3]
    off = seqtok.get("glm2", auto_prepare_dna=False)
    assert st.encode_file(off, write(fasta(["ACGT"])))[0].tolist() == [5, 23, 6, 11]
    with pytest.raises(st.FileError, match="kind="):
        st.encode_file(glm, write(fasta(["AAAAAAAARY"])))


@pytest.mark.parametrize(
    ("name", "records", "residues"),
    [
        ("protein/proteome_HG003687.faa.gz", 2100, 682_583),
        ("protein/PKSI.faa", 10, 16_001),
        ("protein/BLAT.fasta", 1, 263),
        ("protein/aster_pearson.pro", 1, 107),
        ("protein/aster_blast.pro", 1, 107),
        ("protein/dups.fasta", 5, 24),
        ("protein/selenocysteine.faa", 2, 2031),
        ("dna/selenoprotein_cds.fna", 2, 6099),
        ("dna/softmasked_panTro5.fa.gz", 1, 71_700),
        ("dna/softmasked_small.fa", 6, 1723),
        ("dna/iupac_microviruses.fna", 2, 11_063),
        ("dna/iupac_all_codes.fa", 4, 153),
        ("dna/rna_RF00001.fasta", 712, 83_024),
        ("fastq/example.fastq", 3, 75),
        ("fastq/example_crlf.fastq", 3, 75),
        ("fastq/wrapped.fastq", 3, 410),
        ("fastq/tricky.fastq", 4, 144),
        ("fastq/longreads.fastq", 10, 3665),
        ("fastq/zero_length.fastq", 5, 280),
        ("msa/UniRef50_E9K9Y4.a3m", 17, 1797),
        ("genome/NC_005816.faa", 10, 1928),
        ("genome/NC_005816.fna", 1, 9609),
        ("genome/NC_000932.faa", 85, 26_409),
        ("genome/NC_051700.fna", 1, 58_758),
    ],
)
def test_real_files(sample, name, records, residues):
    seqs = [record.sequence for record in st.read(sample(name))]
    assert (len(seqs), sum(map(len, seqs))) == (records, residues)
    if name.startswith("msa"):
        assert set(st.encode_file(tokenizer("esm-msa"), sample(name)).lengths) == {1 + 98}
    else:
        tok = esm if name.startswith("protein") or name.endswith("faa") else tokenizer("hyenadna")
        assert st.encode_file(tok, sample(name)).tolist() == tok(seqs, verbose=False).input_ids


@settings(max_examples=400)
@given(
    hs.sampled_from([fasta(SEQS, 10), FASTQ, CSV, "MK\nNA\n", "a,\n,MKTEYI\nb\n"]),
    hs.lists(hs.tuples(hs.integers(0, 150), hs.integers(0, 9), hs.binary(max_size=2)), max_size=3),
)
def test_damage_gives_only_our_own_errors(tmp_path_factory, text, edits):
    content, path = bytearray(text.encode()), tmp_path_factory.mktemp("damage") / "input"
    for at, size, new in edits:
        content[at : at + size] = new
    path.write_bytes(content)
    try:
        seqs = [record.sequence for record in st.read(path)]
        rows = st.encode_file(seqtok.get("esm2", invalid="unk"), path, any_kind=True)
    except st.FileError:
        return
    assert rows.tolist() == seqtok.get("esm2", invalid="unk")(seqs).input_ids


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "id,cdr3,antigen\na,CASSL,pp65\nb,CASSF,matrix protein\n",
            [("a", "CASSL"), ("b", "CASSF")],
        ),
        (",cdr3,antigen\n0,CASSL,matrix protein\n1,CASSF,pp65\n", [("1", "CASSL"), ("2", "CASSF")]),
        ("sequence,count\nMKTAY,1\nTotal,1\n", [("1", "MKTAY")]),
        *(
            (f"id,sequence,tm\na,MKTAY,1\nb,MEAN,2\n,{word},3\n", [("a", "MKTAY"), ("b", "MEAN")])
            for word in ("Grand Total", "Subtotal", "TOTAL", "Total:", "mean", "Max", "MAX")
        ),
        *(
            (f"sequence,tm\nMKTAY,1\nMAX,2\n{word},3\n", [("1", "MKTAY"), ("2", "MAX")])
            for word in ("Grand Total", "TOTAL", "mean", "Max")
        ),
        ("sequence,tm\nmktay,1\nmean,2\nMean,3\n", [("1", "mktay"), ("2", "mean")]),
        ("id,sequence,tm\n,amino acids,degC\na,MKTAY,1\n", [("a", "MKTAY")]),
        ("id,sequence\nMAX,\nSum,<mask>K\nTotal,2\n", [("MAX", ""), ("Sum", "<mask>K")]),
        ("GENE,PEPTIDE\nEGFR,SIINFEKL\n", [("1", "SIINFEKL")]),
        ("id,sequence,mass\n,aa,kDa\na,NAN,1\n", [("a", "NAN")]),
        ("ID,TRANSLATION,LEN\na,MKTAYIAKQR,10\n", [("a", "MKTAYIAKQR")]),
        ('id\tname\tsequence\na\t"odd\tMKT\nb\t5"\t"MKW"\n', [("a", "MKT"), ("b", "MKW")]),
    ],
)
def test_headers_totals_and_quotes_are_told_from_data(write, text, wanted):
    assert list(st.read(write(text))) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,sequence\na,MK\nb,nan\n", "record 2: its sequence is missing"),
        ("p1,PEPTIDE,0.5\np2,SIINFEKL,0.7\np3,GILGFVFTL,1\n", "'PEPTIDE' could be a header"),
        ("insulin MKTAYIAKQR\nactin MKWVLEP\n", "start with names"),
        ("CLUSTAL W\n\nalpha MKTLE-A\n", "Clustal"),
        (">P1;CRAB\ndescription here\nMKT*\n", "PIR"),
    ],
)
def test_words_are_not_read_as_residues(write, text, message):
    with pytest.raises(st.FileError, match=message):
        list(st.read(write(text)))
