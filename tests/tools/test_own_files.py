"""Made-up files with the habits of those that databases and benchmarks publish."""

import gzip
import random

import pytest

import seqtok_tools as st
from support import esm_ids, fasta, proteins, tokenizer

esm = tokenizer("esm2")


def letters(alphabet, size):
    return "".join(random.Random(size).choices(alphabet, k=size))


@pytest.mark.parametrize(
    "alphabet",
    ["ACGTacgtNn", "ACGT" * 9 + "RYKMSWBDHVN", "ACGU"],
    ids=["soft-masked", "ambiguous", "RNA"],
)
def test_nucleotides_are_read_as_written_and_encoded_as_plain_dna(write, alphabet):
    seqs = [letters(alphabet, size) for size in (70_000, 0, 119, 120)]
    path = write(gzip.compress(fasta(seqs).encode()))
    assert [record.sequence for record in st.read(path)] == seqs
    ids = dict(zip("ACGTU", (7, 8, 9, 10, 10), strict=True)) | {"N": 11}
    wanted = [[*(ids.get(base, 6) for base in seq.upper()), 1] for seq in seqs]
    assert st.encode_file(tokenizer("hyenadna"), path).tolist() == wanted


def test_selenocysteine_and_a_repeated_id_are_kept(write):
    path = write(">a\nMKUFE\n>b\nMLUU\n>a again\nMEF\n")
    assert list(st.read(path)) == [("a", "MKUFE"), ("b", "MLUU"), ("a", "MEF")]
    assert st.encode_file(esm, path).tolist() == list(map(esm_ids, ["MKUFE", "MLUU", "MEF"]))


def test_fastq_that_repeats_each_title(write):
    seqs = ["ACGTAC", "", "GGA"]
    text = "".join(f"@r{i} x\n{s}\n+r{i} x\n{'@+I'[i] * len(s)}\n" for i, s in enumerate(seqs))
    assert list(st.read(write(text))) == [(f"r{i}", seq) for i, seq in enumerate(seqs)]


def test_the_sequences_of_a_wide_table_of_assays(write):
    seqs = proteins(20)
    text = "assay_id,filename,taxon,organism,target_seq,seq_len,multiple,title,region\n"
    text += "".join(
        f'P{i}_Lee_2020,P{i}.csv,Virus,Some virus (SV),{seq},{len(seq)},FALSE,"A, and B",1-9\n'
        for i, seq in enumerate(seqs)
    )
    assert st.encode_file(esm, write(text, "assays.csv")).tolist() == list(map(esm_ids, seqs))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">design, score=1.5, chains=['A', 'B']\nMKTAYIE/MLVEFQ\n", "position 8.*each chain"),
        ("id,sequence\na,MKTEF\nb,MKTAYIE:MLVEFQ\n", "record 2.*position 8.*each chain"),
        ("mutant,score\nK2C,-0.5\nK2E,0.25\nT3A,1.5\n", "no column holds"),
        (">a\nMKTAYIEFQL\n..bbb..BBB\n>b\nMLVEFQ\n.HHH..\n", "labels"),
    ],
    ids=["designed chains", "a complex", "a scan", "topologies"],
)
def test_what_is_not_one_sequence_a_record_is_refused(write, text, cause):
    with pytest.raises(st.FileError, match=cause):
        st.encode_file(esm, write(text))
