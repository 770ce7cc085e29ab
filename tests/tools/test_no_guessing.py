"""A record's ids are those of a call on its text, and no record is lost, fused or invented."""

import csv
import gzip
import json
import lzma
import random
import tracemalloc
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import EVERY_MODEL, blocks_of, esm_ids, fasta, proteins, tokenizer, valid_input

esm, glm, dnabert = map(tokenizer, ("esm2", "glm2", "dnabert-6"))
PROTEIN, DNA = "MKTAYIAKQRQISFVKSHFSRQ", "ACGTTGCAACGT"


def save(folder, texts, format, end):
    path = folder / f"input.{format}"
    if format == "parquet":
        pq.write_table(pa.table({"id": range(len(texts)), "sequence": texts}), path)
    elif format in ("csv", "tsv"):
        with path.open("w", newline="") as file:
            table = csv.writer(file, delimiter=",\t"[format == "tsv"], lineterminator=end)
            table.writerows([("id", "sequence"), *enumerate(texts)])
    else:
        record = {"fasta": ">r\n{}\n", "fastq": "@r\n{}\n+\n{}\n", "lines": "{}\n"}[format]
        content = "".join(record.format(text, "I" * len(text)) for text in texts)
        path.write_bytes(content.replace("\n", end).encode())
    return path


@pytest.mark.parametrize("name", sorted(set(EVERY_MODEL) - {"magicbert"}))
def test_a_file_gives_the_ids_of_a_call(name, tmp_path_factory):
    tok = tokenizer(name)

    @settings(max_examples=40)
    @given(
        hs.lists(hs.integers(1, 30), min_size=1, max_size=4),
        hs.sampled_from(["fasta", "fastq", "lines", "csv", "tsv", "parquet"]),
        hs.sampled_from(["\n", "\r\n", "\r"]),
        hs.sampled_from([9, 1 << 20]),
        hs.randoms(),
    )
    def check(sizes, format, end, block_size, rng):
        sizes = sizes[:1] * len(sizes) if tok.spec.aligned else sizes
        texts = [valid_input(name, size, random.Random(rng.random())) for size in sizes]
        if tok.spec.is_sequence and format != "fastq":  # as its tokens, which upstream often wants
            texts = [
                " ".join(map(tok.spec.spell, tok.tokenize(t))) if rng.random() < 0.3 else t
                for t in texts
            ]
        if format == "fastq" and (name in ("glm2", "text", "saprot")):
            return
        try:
            wanted = tok(texts).input_ids
        except seqtok.InvalidInputError:
            wanted = None
        path = save(tmp_path_factory.mktemp("files"), texts, format, end)
        with blocks_of(block_size):
            if wanted is None:
                with pytest.raises(st.FileError):
                    st.encode_file(tok, path, format=format, any_kind=True)
            else:
                assert st.encode_file(tok, path, format=format, any_kind=True).tolist() == wanted

    check()


@pytest.mark.parametrize(
    "content",
    [
        "GATTAC ATTACA TTACAG\n",
        ">a\nGATTAC ATTACA\nTTACAG\n",
        "sequence\tlabel\nGATTAC ATTACA TTACAG\t1\n",
        "GATTAC ATTACA TTACAG\t1\n",
    ],
)
def test_spaced_kmers_are_kept(write, content):
    wanted = dnabert.convert_tokens_to_ids(["[CLS]", "GATTAC", "ATTACA", "TTACAG", "[SEP]"])
    for size in (4, 1 << 20):
        with blocks_of(size):
            assert st.encode_file(dnabert, write(content)).tolist() == [wanted]
            assert [dnabert.encode(record) for record in st.read(write(content))] == [wanted]
    with pytest.raises(st.FileError, match="overlapping 6-mers"):
        st.encode_file(tokenizer("nt-v2"), write(content))


def test_the_tokenizer_says_what_spaces_mean(write):
    assert (
        bytes(st.encode_file(tokenizer("evo"), write(">a\n|E co\nli|AC GT\n")).ids)
        == b"|E coli|ACGT"
    )
    with pytest.raises(st.FileError, match="three-letter"):
        st.encode_file(esm, write(">a\nMET LYS THR\n"))
    with pytest.raises(st.FileError, match="overlapping 5-mers"):
        st.encode_file(dnabert, write("GATTA ATTAC TTACA TACAG\n"))


def test_glm2_reads_each_record_as_a_call_does_unless_it_is_doubtful(write):
    contig = "ACGT" * 30 + "R"
    seqs = ["CAT", PROTEIN, "GAGAGTGAGAGT", DNA, PROTEIN.lower(), contig, "<->MK"]
    assert glm.batch_decode(st.encode_file(glm, write(fasta(seqs))), True) == [
        *("CAT", PROTEIN, "GAGAGTGAGAGT", "<+>" + DNA.lower(), PROTEIN),
        *("<+>" + "acgt" * 30 + "n", "<->MK"),
    ]
    marked = seqtok.get("glm2", kind="protein")
    assert st.encode_file(marked, write(fasta([PROTEIN])))[0].tolist() == marked.encode(PROTEIN)
    with blocks_of(4096):  # the protein comes after the records that settle the file's kind
        rows = st.encode_file(glm, write(fasta([DNA * 20] * 200 + [PROTEIN])))
    assert rows[-1].tolist() == glm.encode(PROTEIN)
    with pytest.raises(st.FileError, match=r"record 2.*position 5"):
        st.encode_file(glm, write(fasta([DNA, "ACGTE"])))


@pytest.mark.parametrize("peptide", ["DYKDDDDK", "HHHHHH", "MKWVRHYSD", "MKT"])
@pytest.mark.parametrize("count", [1, 500])
def test_glm2_keeps_a_peptide_of_nucleotide_codes_among_dna(write, peptide, count):
    seqs = [*[DNA] * count, peptide, "ACGTR"]
    with blocks_of(4096):
        rows = st.encode_file(glm, write(fasta(seqs)))
    assert glm.batch_decode(rows[-3:], True) == ["<+>" + DNA.lower(), peptide, "<+>acgtn"]


def test_a_record_of_the_other_kind_is_refused(write):
    path = write(fasta([*proteins(3000), DNA, "GAGAGTGAGAGT", "ACGTTGCAACG"]))
    with pytest.raises(st.FileError, match=r"record 3001 .*nucleotides.*any_kind"):
        st.encode_file(esm, path)
    assert len(st.encode_file(esm, path, any_kind=True)) == 3003
    assert st.check(esm, path)["skipped"] == 1
    with pytest.raises(st.FileError, match=r"record 2 .*proteins"):
        st.encode_file(tokenizer("evo"), write(fasta([DNA * 20, PROTEIN])))


def test_free_text_is_taken_as_it_is(write, tmp_path):
    gpt2, texts = seqtok.convert("openai-community/gpt2"), ["None", " a b ", "nan", "x\ny"]
    for format in ("csv", "parquet"):
        assert (
            st.encode_file(gpt2, save(tmp_path, texts, format, "\n")).tolist()
            == gpt2(texts).input_ids
        )


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (">a\rMKT\r>b\rMLV\r>c\nMEE\n", "a MKT b MLV c MEE"),
        ("@a\rMKT\r+\rIII\r@b\nMLV\n+\nIII\n", "a MKT b MLV"),
        ("\ufeffid,sequence\na,MKT\n\ufeffid,sequence\nb,MLV\n", "a MKT b MLV"),
        ("\ufeffsequence\r\nMKT\r\n\ufeffsequence\r\nMLV\r\n", "1 MKT 2 MLV"),
        ("\ufeffMKT\n\ufeffMLV\n", "1 MKT 2 MLV"),
        ("SEQUENCE\nMKT\n", "1 MKT"),
        ("epitope\nSIINFEKL\n", "1 SIINFEKL"),
        ('">a, human"\nSIINFEKL\n>b\nMLV\n', "a, SIINFEKL b MLV"),
        ("MKTAYIAKQR QISFV\nM K T\n", "1 MKTAYIAKQRQISFV 2 MKT"),
        (">a\nMKT\nAYI\n>b\nMLV\nEEE\n", "a MKTAYI b MLVEEE"),
        ("gene,aa\nEGFR,mktayiakq\n", "1 mktayiakq"),
        ("id,protein,ss3\na,mktayiakqr,CCHHHHHHEE\n", "a mktayiakqr"),
        ("a,siinfekl\nb,GILGFVFTL\n", "a siinfekl b GILGFVFTL"),
        ("siinfekl,1.5\ngilgfvftl,2\n", "1 siinfekl 2 gilgfvftl"),
        ("heavy,kd\nevqlv,2\n", "1 evqlv"),
        ("sequence,mass\naa,kDa\nmkt,1\n", "1 mkt"),
        ("sequence,mass\n(aa),\nMKT,1\n", "1 MKT"),
        ("sequence,mass\naa,2\nmkt,1\n", "1 aa 2 mkt"),
        ('id, note, sequence\na, "x, y", MKT\n', "a MKT"),
        ("id\tgo\tvh\na\t1;2;3;4\tMKT\nb\t5;6;7;8\tMLV\n", "a MKT b MLV"),
    ],
)
def test_every_record_and_no_other(write, content, wanted):
    for size in (3, 4, 5, 1 << 20):
        with blocks_of(size), mock.patch("seqtok_tools._files.tables.delimited._SAMPLE_BYTES", 99):
            assert [word for record in st.read(write(content)) for word in record] == wanted.split()


def test_tsv_is_split_at_tabs(write):
    path = write("id\ta;b;c;d\tsequence\nx\t1;2;3;4\tMKT\n")
    assert list(st.read(path, format="tsv")) == [("x", "MKT")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (">a\nACGT>b chr2\nGGCC\n", "files were joined"),
        (">a\n<+>MK<+\n>acgt\n", "wrapped just before"),
        (">a\nMKT\ufeff>b\nMLV\n", "files were joined"),
        (">Müller\nMKT\n>Möller\nMLV\n".encode("cp1252"), "as UTF-8"),
        ("@Müller\nMKT\n+\nIII\n".encode("cp1252"), "as UTF-8"),
        ("id,sequence\nMüller,MKT\n".encode("cp1252"), "as UTF-8"),
        (">a\nMKTAY\nCCHHE\n>b\nMLV\nCHH\n", "labels"),
        (">a\nMKT\n>b\nSequence unavailable\n", "record 2.* missing"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t5\t.\tA\tG\t9\tPASS\t.\n", "VCF"),
        ("chr1\t5\t.\tA\tG\t9\tPASS\tDP=3\n", "VCF"),
        ("track name=x\nchr1\t5\t9\tGENE\n", "BED"),
        ("@HD\tVN:1.6\nr\t0\tchr1\t1\t9\t4M\t*\t0\t0\tACGT\tIIII\n", "SAM"),
        ("r\t0\tchr1\t1\t9\t4M\t*\t0\t0\tACGT\tIIII\n", "SAM"),
        ("c\tHAVANA\tCDS\t1\t9\t.\t+\t0\tID=a\n", "GFF"),
        ("SIINFEKL\n>b\nMLV\n", "before the first header"),
        ("antigens\nSIINFEKL\nGILGFVFTL\n", "heading.*column='antigens'"),
        ("EGFR MKTAY\nKRAS MTEY\n", "start with names"),
        ("id,vh,ss3\na,mktayiakqr,CCHHHHHHEE\n", "'vh' and 'ss3'"),
        ("protein,cdr3\nEGFR,CASSLG\n", "'protein' and 'cdr3'"),
        ("id,organism,ok\n1,Homo sapiens,TRUE\n", "no column holds"),
        ("gene,heavy\nTP53,evqlv\n", "header or a sequence"),
        ("id,sequence\na,MKT\nsequence,id\nMLV,b\n", "header that differs"),
    ],
)
def test_what_has_two_readings_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(st.FileError, match=cause):
        list(st.read(write(content)))
    path, lenient = write(content), seqtok.get("esm2", invalid="unk")
    with pytest.raises(st.FileError, match=cause):
        st.encode_corpus(lenient, path, path.parent / "out", any_kind=True)


def test_a_damaged_stream_is_not_the_end(write):
    first, second, third = (lzma.compress(fasta(proteins(9, n)).encode()) for n in range(3))
    with pytest.raises(st.FileError, match="input: the file is cut short or corrupt"):
        list(st.read(write(first + second[:40] + b"damage" + second[46:] + third)))


def test_a3m_as_mmseqs_and_hhsuite_write_it(write):
    content = ">ss_cons\nCCH\n>sa_x\nABA\n>aa_y\nMKT\n>q\nMKT\n\0>h\nM-aT\n\0>i\nMLV\0>j\nMEE\n\0"
    for size in (3, 1 << 20):
        with blocks_of(size):
            found = list(st.read(write(content, "x.a3m")))
        assert found == [("q", "MKT"), ("h", "M-aT"), ("i", "MLV"), ("j", "MEE")]


def test_a_folder_is_its_files_in_order(write, tmp_path):
    (tmp_path / "b").mkdir()
    write(gzip.compress(b">2\nMF\n"), "b/x.fa.gz")
    for name, content in {
        "c.csv": "id,seq\n3,ML\n",
        "a.fa": ">1\nME\n",
        "a.fa.fai": "1\t2",
        ".x": "?",
    }.items():
        write(content, name)
    for _ in range(2):  # the second time, the corpus lies in the folder too
        assert [record.id for record in st.read(tmp_path)] == ["1", "2", "3"]
        assert st.encode_file(esm, tmp_path).tolist() == [esm_ids(s) for s in ("ME", "MF", "ML")]
        assert len(st.encode_corpus(esm, tmp_path, tmp_path / "out", overwrite=True)) == 3


def test_check_lists_gaps_dots_long_records_and_the_column(write):
    path = write(f"id,vh\na,MF-K-\nb,F.\nc,{'F' * 1030}\n")
    report = json.loads(json.dumps(st.check(esm, path)))
    places = {
        change: [(place["id"], place["position"]) for place in report["changes"][change]["first"]]
        for change in ("gaps", "dots")
    }
    assert places == {"gaps": [("a", 3), ("a", 5)], "dots": [("b", 2)]}
    assert [(row["id"], row["tokens"]) for row in report["first_over_limit"]] == [("c", 1032)]
    assert report["columns"] == {str(path): "vh"}
    assert st.check(glm, write(">a\n<->MK\n"))["changes"]["gaps"]["count"] == 0


@pytest.mark.parametrize("name", ["esm2", "glm2", "calm", "esm-msa"])
def test_just_the_bad_records_are_skipped_and_the_first_is_reported(write, name):
    tok, rng = tokenizer(name), random.Random(0)
    seqs = [valid_input(name, 100, rng) for _ in range(4000)]
    bad = sorted(rng.sample(range(1, 4000), 60))
    for index in bad:
        seqs[index] += rng.choice(["0", "0", "Met-Lys-Thr" if name == "esm2" else "é"])
    if name in ("calm", "esm-msa"):
        seqs[bad[0]] = seqs[0] + "A"
    path = write(fasta(seqs, width=1000))
    corpus = st.encode_corpus(tok, path, path.parent / "out", skip_invalid=True)
    assert [entry["record"] - 1 for entry in corpus.skipped()] == bad
    good = [i for i in range(4000) if i not in bad]
    assert [(row["id"], row["input_ids"].tolist()) for row in corpus] == [
        (f"p{i}", tok.encode(seqs[i])) for i in good
    ]
    with pytest.raises(st.FileError, match=f"record {bad[0] + 1} "):
        st.encode_file(tok, path)


def peak(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_fault_in_a_chromosome_costs_little_memory(write):
    dna = "ACGTAC" * 2_000_000
    calm, path = tokenizer("calm"), write(fasta([dna + "A"]))
    report = {}
    assert peak(lambda: report.update(st.check(calm, path))) < 6 * len(dna)
    assert report["changes"]["refused"]["first"][0]["position"] == len(dna) + 1
    path = write(fasta([f"<+>MK<+>{dna.lower()}n"]))
    assert peak(lambda: report.update(st.check(glm, path))) < 12 * len(dna)
    assert report["changes"]["unknown"]["first"][0]["position"] == len(dna) + 9
    assert report["changes"]["folded"]["count"] == 0


@pytest.mark.parametrize(
    ("name", "model", "records", "column"),
    [
        ("dnabert_kmers.tsv", "dnabert-6", 20, 0),
        ("dnabert_snp.tsv", "dnabert-6", 6, 0),
        ("gue.csv", "nt-v2", 15, 0),
        ("proteingym_reference.csv", "esm2", 20, 6),
    ],
)
def test_real_tables(sample, name, model, records, column):
    tok, path = tokenizer(model), sample(f"tables/{name}")
    with path.open(newline="") as file:
        rows = list(csv.reader(file, delimiter=",\t"[name.endswith("tsv")]))[-records:]
    found = st.encode_file(tok, path).tolist()
    assert found == tok([row[column] for row in rows], verbose=False).input_ids
    if model == "dnabert-6":
        assert [row[1:-1] for row in found] == [
            tok.convert_tokens_to_ids(r[0].split()) for r in rows
        ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("protein/tmbed_3line.pred", "labels"),
        ("protein/proteinmpnn.fa", "each chain"),
        ("protein/BLAT_ECOLX_dms.csv", "no column holds"),
        ("tables/colabfold_complex.csv", "each chain"),
    ],
)
def test_real_files_that_are_refused(sample, name, cause):
    with pytest.raises(st.FileError, match=cause):
        st.encode_file(esm, sample(name))
