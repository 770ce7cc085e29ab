import gzip

import pytest
from Bio import SeqIO

import seqtok
import seqtok_tools as st
from support import esm_ids, forms, needs_bridge, run, tokenizer

esm = seqtok.get("esm2", plugins=["three-letter"])
STOCKHOLM = """# STOCKHOLM 1.0
#=GF ID  family
a/1-4  MK..
b/1-5  M-la
#=GC SS_cons CC..

a/1-4  TF
b/1-5  .F
#=GC SS_cons HH
//
"""
GENBANK = """LOCUS       test                       9 bp    DNA     linear   BCT 01-JAN-2020
FEATURES             Location/Qualifiers
     CDS             1..9
ORIGIN
        1 atgaaataa
//
"""


@pytest.mark.parametrize(
    ("text", "protein"),
    [
        *((text, "MKT") for text in ("Met-Lys-Thr", "MetLysThr", "MET LYS THR", "met, lys, thr\n")),
        *((text, "MKT") for text in ("MKT", "mkt", "M K T", "MetLysThrTer", "MSE-LYS-THR*")),
        ("Met-Lys", "MK"),
        ("Sec-Xaa-Pyl", "UXO"),
        ("METLYSTHR", "METLYSTHR"),
        ("MKtay", "MKTAY"),
    ],
)
def test_three_letter_codes(text, protein):
    for tok in forms(esm):
        assert tok.encode(text) == tok([text, "A"])["input_ids"][0] == esm_ids(protein)


@needs_bridge
def test_three_letter_codes_under_the_bridge():
    assert esm.to_hf()("Met-Lys").tokens() == ["<cls>", "M", "K", "<eos>"]


def test_three_letter_codes_with_other_things():
    assert esm.tokenize("Met-<mask>-Thr") == ["M", "<mask>", "T"]
    assert seqtok.get("glm2", plugins=["three-letter"]).tokenize("Cys-Ala-Thr") == ["<+>", *"CAT"]
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1\), position 13: 'Aib'"):
        esm(["M", "Met-Lys-Thr-Aib"])
    with pytest.raises(seqtok.OptionError, match="proteins"):
        seqtok.get("hyenadna", plugins=["three-letter"])
    assert seqtok.testing.check_plugin("three-letter") is None


def test_the_addon_reaches_files_and_stays_with_a_corpus(tmp_path):
    (tmp_path / "in").write_text(">a\nMET LYS\nTHR PHE\n")
    assert run("check", "esm2", tmp_path / "in", "--plugin", "three-letter").returncode == 0
    corpus = st.encode_corpus(esm, tmp_path / "in", tmp_path / "out")
    assert corpus[0]["input_ids"].tolist() == esm_ids("MKTF")
    assert corpus.tokenizer.encode("Met-Lys") == esm_ids("MK")


def test_stockholm_loses_insertions_or_gaps(tmp_path):
    path = tmp_path / "family.sto.gz"
    path.write_bytes(gzip.compress(("\ufeff" + STOCKHOLM.replace("\n", "\r\n")).encode()))
    assert list(st.read(path)) == [("a/1-4", "MK..TF"), ("b/1-5", "M-la-F")]
    columns = st.encode_file(tokenizer("esm-msa"), path)
    assert columns.tolist() == [esm_ids(row)[:-1] for row in ("MKTF", "M--F")]
    assert st.encode_file(tokenizer("esm2"), path).tolist() == [esm_ids("MKTF"), esm_ids("MLAF")]


def test_genbank_is_its_plain_sequence_unless_the_tokenizer_reads_it(tmp_path):
    path = tmp_path / "two.gb"
    path.write_text(f"\ufeff{GENBANK}\ufeff{GENBANK.rstrip()}\ufeff{GENBANK}")
    assert list(st.read(path)) == [("test", "ATGAAATAA")] * 3
    path.write_text(GENBANK)
    assert st.encode_file(tokenizer("evo"), path).ids.tobytes() == b"ATGAAATAA"
    assert st.encode_file(tokenizer("glm2"), path).tolist() == [[33, 20, 15]]
    assert len(st.encode_file(tokenizer("glm2"), path, format="genbank").ids) == 10


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.sto", STOCKHOLM[:-3], "cut short"),
        ("a.sto", STOCKHOLM.replace("TF", "T"), "as stockholm"),
        ("a.gb", GENBANK[:-3], "cut short"),
        ("a.gb", GENBANK[:-3] + GENBANK, "cut short"),
        ("a.gb", GENBANK.replace("atgaaa", "atg"), "Expected sequence length"),
        ("a.gb", ">a\nACGT\n", "no record"),
    ],
)
def test_damage_is_an_error(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(st.FileError, match=cause):
        list(st.read(tmp_path / name))


def test_a_real_genbank_file(sample):
    (record,) = st.read(sample("genome/NC_005816.gb"))
    assert record == ("NC_005816.1", SeqIO.read(sample("genome/NC_005816.fna"), "fasta").seq)
