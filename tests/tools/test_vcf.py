"""`vcf_variants`, against string slicing."""

import gzip
import multiprocessing
import os
import pickle
import random
import shutil
import sys
import tempfile
import tracemalloc
from pathlib import Path

import pysam
import pytest
import torch
from hypothesis import given, seed, settings
from hypothesis import strategies as some

import seqtok
import seqtok_tools as st
from support import bgzip, needs_bridge, tiny_model, tokenizer

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
SMALL = "GATTACACCGGTTAACGTCA"
EVO = tokenizer("evo")


def dna(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def fasta_of(contigs, width=7):
    return "".join(
        f">{name} about it\n" + "".join(s[i : i + width] + "\n" for i in range(0, len(s), width))
        for name, s in contigs.items()
    )


def vcf_of(rows, header=HEADER):
    return header + "".join(f"{c}\t{p}\t.\t{ref}\t{alt}\t.\t.\t.\n" for c, p, ref, alt in rows)


def write(folder, rows, contigs=None, header=HEADER):
    vcf, reference = Path(folder, "calls.vcf"), Path(folder, "ref.fa")
    vcf.write_text(vcf_of(rows, header))
    reference.write_text(fasta_of(contigs or {"chr1": SMALL}))
    return vcf, reference


def scan_of(vcf, reference, flank=2, tok=EVO, **options):
    return st.vcf_variants(tok, vcf, reference, flank, return_tensors="np", **options)


def texts(scan):
    """Evo's ids are the bytes of the text."""
    return [tuple(bytes(b.input_ids[0].tolist()).decode() for b in pair) for pair in scan.pairs(1)]


def snv(contig, bases, position):
    return contig, position, bases[position - 1], "CGTA"["ACGT".index(bases[position - 1])]


def sliced(contig, position, ref, alt, flank):
    """The documented rule, a base at a time. None if it cannot be met."""
    before, after = contig[: position - 1], contig[position - 1 + len(ref) :]
    long, short = ([min(flank, len(before)), min(flank, len(after))] for _ in "ab")
    for _ in range(abs(len(ref) - len(alt))):
        if short[1] < len(after):
            short[1] += 1
        elif short[0] < len(before):
            short[0] += 1
        elif any(long):
            long[long[1] > 0] -= 1
        else:
            return None
    sides = (long, short) if len(ref) > len(alt) else (short, long)
    return tuple(
        before[len(before) - left :] + allele + after[:right]
        for allele, (left, right) in zip((ref, alt), sides, strict=True)
    )


@some.composite
def cases(draw, least):
    letters = some.sampled_from("ACGT" * 4 + "acgtN")
    contigs = {f"c{i}": draw(some.text(letters, min_size=least, max_size=70)) for i in range(2)}
    rows = []
    for name in draw(some.lists(some.sampled_from([*contigs]), min_size=1, max_size=8)):
        start = draw(some.integers(0, len(contigs[name]) - 1))
        ref = contigs[name][start : start + draw(some.integers(1, 6))]
        alts = draw(some.lists(some.text("ACGT", min_size=1, max_size=6), min_size=1, max_size=3))
        rows.append((name, start + 1, ref, ",".join(alts)))
    return contigs, rows, draw(some.integers(least - 1, 25)), draw(some.sampled_from("+-"))


@pytest.mark.parametrize("name", ["hyenadna", "evo", "nt-v2", "dnabert-6", "glm2", "bpe"])
@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(data=some.data())
def test_ids_are_those_of_the_edited_string(name, data):
    tok = tokenizer(name)
    contigs, rows, flank, strand = data.draw(cases(12 if name == "dnabert-6" else 1))

    def ids(text):
        if strand == "-":
            text = text[::-1].translate(str.maketrans("ACGT", "TGCA"))
        return tok.encode("<+>" + text.lower() if name == "glm2" else text)

    with tempfile.TemporaryDirectory() as folder:
        scan = scan_of(*write(folder, rows, contigs), flank, tok, strand=strand, skip_invalid=True)
        found = [[batch.input_ids[0].tolist() for batch in pair] for pair in scan.pairs(1)]
        together = scan.batch.input_ids.tolist() if len(scan) else []
    names, expected = [], []
    for contig, position, ref, alts in rows:
        for alt in alts.split(","):
            label = f"{contig}:{position}:{ref.upper()}>{alt}"
            pair = sliced(contigs[contig].upper(), position, ref.upper(), alt, flank)
            if pair is None:
                assert "too short" in scan.skipped[label]
            elif "no token" in scan.skipped.get(label, ""):
                assert ids(pair[0]) == ids(pair[1])
            else:
                assert len(pair[0]) == len(pair[1])
                names.append(label)
                expected.append([*map(ids, pair)])
    assert (scan.names, found) == (names, expected)
    for row, (_, mutant) in zip(together, expected, strict=True):
        assert mutant in (row[: len(mutant)], row[-len(mutant) :])


@pytest.mark.parametrize(
    ("row", "wild", "mutant", "span"),
    [
        ((5, "A", "G"), "TTACA", "TTGCA", (2, 7)),
        ((5, "A", "AGG"), "TTACACC", "TTAGGCA", (2, 9)),
        ((5, "ACA", "A"), "TTACACC", "TTACCGG", (2, 9)),
        ((1, "G", "T"), "GAT", "TAT", (0, 3)),
        ((20, "A", "AGG"), "CGTCA", "TCAGG", (15, 20)),
        ((18, "TCA", "T"), "CGTCA", "AACGT", (15, 20)),
    ],
)
def test_windows(tmp_path, row, wild, mutant, span):
    scan = scan_of(*write(tmp_path, [("chr1", *row)]))
    assert (texts(scan), scan.residues) == ([(wild, mutant)], [slice(*span)])


@pytest.mark.parametrize("size", [7, 256, 5000])
def test_many_scattered_variants(tmp_path, size):
    contigs, rng = {"a": dna(900_000), "b": dna(3000, 1)}, random.Random(0)
    names = rng.choices([*contigs], k=3000)
    rows = [snv(n, contigs[n], rng.randrange(201, len(contigs[n]) - 200)) for n in names]
    scan = scan_of(*write(tmp_path, rows, contigs), 200)
    found = [bytes(row) for _, batch in scan.pairs(size) for row in batch.input_ids.tolist()]
    assert found == [sliced(contigs[c], *rest, 200)[1].encode() for c, *rest in rows]


@pytest.mark.parametrize("method", ["masked", "causal", "pseudo"])
def test_scores(tmp_path, method):
    tok = tokenizer("hyenadna")
    model = tiny_model(tok, causal=method == "causal")
    files = write(tmp_path, [("chr1", 5, "A", "G")])
    score = st.vcf_variants(tok, *files, 2).run(lambda b: model(b["input_ids"]).logits, method)

    def log_p(ids):
        return model(torch.tensor([ids])).logits[0].log_softmax(-1).detach()

    wild, mutant = tok.encode("TTACA"), tok.encode("TTGCA")
    if method == "masked":
        at = log_p([*wild[:2], tok.mask_token_id, *wild[3:]])[2]
        expected = at[mutant[2]] - at[wild[2]]
    elif method == "pseudo":
        new, old = (
            sum(log_p([*s[:i], tok.mask_token_id, *s[i + 1 :]])[i, s[i]] for i in range(5))
            for s in (mutant, wild)
        )
        expected = new - old
    else:
        new, old = (sum(log_p(s)[i - 1, s[i]] for i in range(1, len(s))) for s in (mutant, wild))
        expected = new - old
    assert score.tolist() == pytest.approx([float(expected)], abs=1e-4)


CLEAN = vcf_of([("chr1", 9, "C", "A,CT"), ("chr1", 5, "A", "G")])
CLEAN_NAMES = ["chr1:9:C>A", "chr1:9:C>CT", "chr1:5:A>G"]
CLEAN_TEXTS = [("ACCGG", "ACAGG"), ("ACCGGT", "ACCTGG"), ("TTACA", "TTGCA")]
FORMS = {
    "gzip": gzip.compress,
    "bgzip": bgzip,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "joined": lambda data: data.replace(b"chr1\t5", b"\xef\xbb\xbf" + HEADER.encode() + b"chr1\t5"),
    "lower": lambda data: data.replace(b"C\tA,CT", b"c\ta,Ct"),
    "quoted": lambda data: data.replace(b"A,CT", b'"A,CT"'),
    "samples": lambda data: data.replace(b".\n", b".\tGT" + b"\t0/1" * 400_000 + b"\n"),
    "five columns": lambda data: data.replace(b"\t.\t.\t.", b"").rstrip(),
    "no header": lambda data: data[len(HEADER) :],
    "blank lines": lambda data: data.replace(b"\n", b"\n\n\t\t\t\t\t\t\t\n"),
    "latin-1": lambda data: data.replace(b".\n", b"by=M\xfcller\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_vcf(tmp_path, form):
    vcf, reference = write(tmp_path, [])
    vcf.write_bytes(FORMS[form](CLEAN.encode()))
    scan = scan_of(vcf, reference)
    assert (scan.names, scan.indices.tolist(), texts(scan)) == (CLEAN_NAMES, [0, 0, 1], CLEAN_TEXTS)


def test_bcf(tmp_path, capfd):
    vcf, reference = write(tmp_path, [])
    vcf.write_text(CLEAN.replace("#CHROM", "##contig=<ID=chr1,length=20>\n#CHROM"))
    bcf = tmp_path / "calls.bcf"
    with pysam.VariantFile(vcf) as old, pysam.VariantFile(bcf, "wb", header=old.header) as new:
        for record in old:
            new.write(record)
    assert texts(scan_of(bcf, reference)) == CLEAN_TEXTS
    assert capfd.readouterr().err == ""


def test_no_variants(tmp_path):
    scan = scan_of(*write(tmp_path, []))
    assert (scan.names, texts(scan), len(scan.batch.input_ids)) == ([], [], 0)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (bgzip(CLEAN.encode())[:-28], "cut short"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"", "no #CHROM line"),
        (CLEAN.encode("utf-16"), "line 1: .*UTF-8"),
        (CLEAN.replace("\t", " ").encode(), "line 2: .*tabs"),
        (CLEAN.replace("REF\tALT", "ALT\tREF").encode(), "line 2: .*REF, ALT"),
        (CLEAN.encode() + b"chr1\t7\t.\n", "line 5: "),
    ],
)
def test_broken_vcf(tmp_path, data, message):
    vcf, reference = write(tmp_path, [])
    vcf.write_bytes(data)
    with pytest.raises(seqtok.InvalidInputError, match=f"calls.vcf.*{message}"):
        scan_of(vcf, reference, skip_invalid=True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("chr1", 5, "A", "*"), "deletion in another row"),
        (("chr1", 5, "A", "."), "no ALT"),
        (("chr1", 5, "A", "<DEL>"), "symbolic"),
        (("chr1", 5, "A", "A]chr2:5]"), "breakend"),
        (("chr1", 5, "A", "A."), "breakend"),
        (("chr1", 5, "A", "AN"), "other than A, C, G and T"),
        (("chr1", 5, "-", "G"), "REF is not bases"),
        (("chr1", 0, "A", "G"), "outside chr1"),
        (("chr1", 20, "AC", "A"), "outside chr1"),
        (("chr1", "5.0", "A", "G"), "whole number"),
        (("1", 5, "A", "G"), "'chr' prefix"),
        (("chr2", 1, "A", "G"), "has '2': the 'chr' prefix"),
        (("chrM", 1, "A", "G"), "has 'MT'"),
        (("chr9", 5, "A", "G"), "no contig 'chr9'. Its first"),
        (("chr1", 5, "C", "G"), r"has A there, not C\.( Pass|$)"),
        (("chr1", 5, "G", "A"), "swapped"),
        (("MT", 2, "G", "GG"), "has C there"),
        (("2", 1, "A", "G"), "not a base"),
        (("MT", 1, "A", "AGGG"), "too short"),
    ],
)
def test_faults(tmp_path, row, cause):
    contigs = {"chr1": SMALL, "2": "AC*T", "MT": "AC"}
    files = write(tmp_path, [("chr1", 2, "A", "C"), row, ("chr1", 5, "A", "T")], contigs)
    with pytest.raises(st.FileError, match=f"calls.vcf, line 4: .*{cause}"):
        scan_of(*files)
    scan = scan_of(*files, skip_invalid=True)
    assert (scan.indices.tolist(), texts(scan)) == ([0, 2], [("GATT", "GCTT"), ("TTACA", "TTTCA")])
    assert [*scan.skipped] == ["{}:{}:{}>{}".format(*row)]


def test_a_row_keeps_its_other_alleles(tmp_path):
    scan = scan_of(*write(tmp_path, [("chr1", 5, "A", "*,G,<NON_REF>")]), skip_invalid=True)
    assert (scan.names, [*scan.skipped]) == (["chr1:5:A>G"], ["chr1:5:A>*", "chr1:5:A><NON_REF>"])


def test_lines_are_counted_across_blocks(tmp_path):
    files = write(tmp_path, [("chr1", 5, "A", "G")] * 60_000 + [("chr1", 5, "A", "*")])
    with pytest.raises(st.FileError, match="line 60003: "):
        scan_of(*files)


def test_chance_matches_in_a_wrong_assembly_are_not_kept(tmp_path):
    right, other = dna(200), dna(200, 1)
    good = [snv("a", right, p) for p in range(1, 200)]
    bad = [snv("b", right, p) for p in range(1, 40)]
    assert any(other[p - 1] == ref for _, p, ref, _ in bad)
    scan = scan_of(*write(tmp_path, good + bad, {"a": right, "b": other}), skip_invalid=True)
    assert (len(scan), len(scan.skipped)) == (199, 39)
    assert all("on b" in why and "assemblies" in why for why in scan.skipped.values())

    one_each = [snv(f"c{p}", right, p) for p in range(1, 40)]
    files = write(tmp_path, one_each, {name: other for name, *_ in one_each})
    assert scan_of(*files, skip_invalid=True).names == []
    with pytest.raises(st.FileError, match=r"39 REFs in the file .* assemblies"):
        scan_of(*files)


def test_a_file_of_swapped_alleles(tmp_path):
    rows = [(c, p, alt, ref) for c, p, ref, alt in (snv("chr1", SMALL, p) for p in range(1, 20))]
    with pytest.raises(st.FileError, match=r"19 of the 19 .* swapped"):
        scan_of(*write(tmp_path, rows))


@pytest.mark.parametrize("fields", ["ID=chr1,length=21", "length=21,assembly=x,ID=chr1"])
def test_a_contig_of_another_length(tmp_path, fields):
    files = write(tmp_path, [("chr1", 5, "A", "G")], header=f"##contig=<{fields}>\n{HEADER}")
    assert (
        "21 bases in the VCF's header and 20"
        in scan_of(*files, skip_invalid=True).skipped["chr1:5:A>G"]
    )


@pytest.mark.parametrize(
    "form", [bytes, bgzip, FORMS["crlf"], bytes.rstrip, lambda d: d.replace(b">", b"\n>")]
)
def test_nothing_is_written_or_printed(tmp_path, monkeypatch, capfd, form):
    inputs, scratch = tmp_path / "inputs", tmp_path / "scratch"
    inputs.mkdir(), scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    vcf, reference = write(inputs, [], {"a": dna(200_000), "chr1": SMALL})
    vcf.write_text(CLEAN)
    reference.write_bytes(form(reference.read_bytes()))
    assert texts(scan_of(vcf, reference)) == CLEAN_TEXTS
    assert (sorted(inputs.iterdir()), [*scratch.iterdir()]) == ([vcf, reference], [])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("pack", [bytes, bgzip])
def test_a_fresh_index_is_used(tmp_path, monkeypatch, pack):
    vcf, reference = write(tmp_path, [("chr1", 5, "A", "G")], {"a": dna(200_000), "chr1": SMALL})
    reference.write_bytes(pack(reference.read_bytes()))
    pysam.faidx(str(reference))
    monkeypatch.delattr(pysam, "faidx")
    assert texts(scan_of(vcf, reference)) == [("TTACA", "TTGCA")]


@pytest.mark.parametrize("pack", [bytes, bgzip])
@pytest.mark.parametrize(
    "old",
    [
        fasta_of({"chr1": SMALL, "chr2": SMALL}),
        fasta_of({"chr2": SMALL, "chr1": SMALL}, 8),
        fasta_of({"chr2": SMALL, "chr1": SMALL[:-1]}),
        fasta_of({"chr2": SMALL, "chr1": SMALL + "A"}),
        fasta_of({"chr2": SMALL}),
        fasta_of({"chr2": dna(200_000), "chr1": SMALL}),
    ],
    ids=["order", "wrap", "shorter", "longer", "fewer", "blocks"],
)
def test_a_stale_index_with_a_new_date_is_not_used(tmp_path, old, pack):
    vcf, reference = write(tmp_path, [("chr1", 9, "C", "A")])
    reference.write_bytes(pack(old.encode()))
    pysam.faidx(str(reference))
    reference.write_bytes(pack(fasta_of({"chr2": "C" * 20, "chr1": SMALL}).encode()))
    os.utime(reference, (0, 0))
    assert texts(scan_of(vcf, reference, 50)) == [(SMALL, SMALL[:8] + "A" + SMALL[9:])]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(b">chr1\nGATTACA\n", mtime=0), "not with bgzip"),
        (bgzip(b">chr1\nGATTACA\n")[:-28], "cut short"),
        (b">chr1\nGA\nTTAC\nA\n", "Wrap it evenly"),
        (b">chr1\nGATTACA\n>chr1\nGATTACC\n", "two contigs of one name"),
        (b"", "cannot be indexed"),
    ],
)
def test_broken_reference(tmp_path, capfd, data, message):
    vcf, reference = write(tmp_path, [("chr1", 5, "A", "G")])
    reference.write_bytes(data)
    with pytest.raises(seqtok.InvalidInputError, match=f"ref.fa: .*{message}"):
        scan_of(vcf, reference)
    assert capfd.readouterr().err == ""


def test_a_name_like_a_url_is_a_local_file(tmp_path, monkeypatch):
    vcf, reference = write(tmp_path, [("chr1", 5, "A", "G")])
    monkeypatch.chdir(tmp_path)
    shutil.move(reference, "data:,ref.fa")
    scan = scan_of(vcf.name, "data:,ref.fa")
    monkeypatch.chdir("/")
    assert texts(pickle.loads(pickle.dumps(scan))) == [("TTACA", "TTGCA")]
    with pytest.raises(FileNotFoundError):
        scan_of(vcf, reference.as_uri())


def test_a_changed_reference_is_noticed(tmp_path):
    vcf, reference = write(tmp_path, [("chr1", 5, "A", "G")])
    scan = scan_of(vcf, reference)
    reference.write_text(">chr1\nCCCCACCCC\n")
    with pytest.raises(st.FileError, match="has changed"):
        texts(scan)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_processes_read_at_once(tmp_path, monkeypatch):
    bases = dna(1_000_000)
    rows = [snv("a", bases, p) for p in random.Random(0).sample(range(1, len(bases)), 1500)]
    monkeypatch.setattr("seqtok_tools._variants.vcf.edits.SECTION_BASES", 1)
    scan = scan_of(*write(tmp_path, rows, {"a": bases}))
    expected = [sliced(bases, *rest, 2) for _, *rest in rows]
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=lambda: sys.exit(texts(scan) != expected)) for _ in range(2)]
    for child in children:
        child.start()
    assert texts(scan) == expected
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0, 0]


def test_memory_does_not_grow_with_the_reference(tmp_path):
    def peak(lines):
        rows = [("a", 60 * line + 1, "A", "G") for line in range(0, lines, lines // 500)]
        vcf, reference = write(tmp_path, rows)
        reference.write_text(">a\n" + ("ACGT" * 15 + "\n") * lines)
        tracemalloc.start()
        assert sum(len(wild.input_ids) for wild, _ in scan_of(vcf, reference).pairs(256)) == 500
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    small = min(peak(20_000), peak(20_000))
    assert peak(1_000_000) < min(small + 1_000_000, 5_000_000)


def test_the_limit_is_in_tokens(tmp_path):
    bases = dna(9000) + "N" * 3000
    files = write(tmp_path, [snv("a", bases, p) for p in (3000, 3001, 8999)], {"a": bases})
    with pytest.raises(seqtok.OptionError, match=r"takes 512. Lower flank"):
        scan_of(*files, 300, tokenizer("dnabert-6"), skip_invalid=True)
    scan = scan_of(*files, 2500, tokenizer("nt-v2"), skip_invalid=True)
    assert scan.indices.tolist() == [0, 1]
    assert "takes 2,048. Lower flank" in next(iter(scan.skipped.values()))


def test_whole_kmers(tmp_path):
    bases = dna(100)
    files = write(tmp_path, [snv("a", bases, p) for p in (50, 51, 1)], {"a": bases})
    with pytest.raises(seqtok.OptionError, match=r"trim=True.*seqtok.get"):
        scan_of(*files, 12, tokenizer("generator"), skip_invalid=True)
    tok = seqtok.get("generator", trim=True)
    scan = scan_of(*files, 12, tok, skip_invalid=True)
    assert scan.wild_batch.input_ids.tolist() == [tok.encode(bases[p : p + 24]) for p in (38, 39)]
    assert "no token shows it" in next(iter(scan.skipped.values()))


def test_glm2_reads_ambiguity_codes_as_dna(tmp_path):
    tok = tokenizer("glm2")
    scan = scan_of(*write(tmp_path, [("a", 3, "A", "G")], {"a": "RYAKM"}), tok=tok)
    tokens = tok.convert_ids_to_tokens(scan.batch.input_ids[0].tolist())
    assert tokens == ["<+>", "<unk>", "<unk>", "g", "<unk>", "<unk>"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tok": tokenizer("esm2")}, "reads protein"),
        ({"flank": -1}, "flank"),
        ({"flank": 2.5}, "flank"),
        ({"strand": "both"}, "strand"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(seqtok.OptionError, match=message):
        scan_of(*write(tmp_path, []), **options)


def test_a_missing_pysam_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysam", None)
    with pytest.raises(seqtok.SeqtokError, match=r"seqtok-tools\[vcf\]"):
        scan_of(*write(tmp_path, []))


@needs_bridge
def test_a_bridged_tokenizer_is_taken_too(write):
    tok, reference = tokenizer("nt-v2"), write(">c\nGATTACA\n", "c.fa")
    scan = st.vcf_variants(tok.to_hf(), write("c\t4\t.\tT\tG\n", "c.vcf"), reference, flank=3)
    assert scan.batch.input_ids.tolist() == [tok.encode("GATGACA")]


def test_a_variant_inside_an_unknown_kmer_is_refused(write):
    calls, reference = write("c\t5\t.\tA\tG\n", "c.vcf"), write(">c\nGATNACACC\n", "c.fa")
    with pytest.raises(st.FileError, match="no token shows it"):
        st.vcf_variants(tokenizer("calm"), calls, reference, flank=4)
