"""What each name makes of a wild type, in the whole sequence or in a window."""

import random
import tracemalloc

import pytest
from Bio.Data.IUPACData import protein_letters_3to1_extended
from Bio.Seq import Seq
from Bio.SeqUtils import seq3
from hypothesis import given, settings
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import AMINO_ACIDS, SEQUENCE_MODELS, tokenizer

esm = tokenizer("esm2")
UNEDITABLE = ("ablang2", "saprot", "esm-msa")  # as plain letters; they have rows of their own below


def mutant_of(tok, wild_type, name, **options):
    return st.variants(tok, wild_type, [name], **options).batch.input_ids[0].tolist()


@pytest.mark.parametrize(
    ("names", "mutant"),
    [
        (["K2A", "p.Lys2Ala", "p.(Lys2Ala)", "LYS2ALA", "p.K2A", " k2a\n", "K2Ala"], "MATAY"),
        (["NP_000509.1:p.Lys2Ala", "NM_1.2(HBB):p.(Lys2Ala)", "K2delinsA", "K2A;"], "MATAY"),
        (
            [
                "p.Lys2=",
                "p.(Lys2=)",
                "K2K",
                "p.=",
                "p.(=)",
                "WT",
                "p.Lys2%3D",
                "p.Ter6=",
                "p.Lys2_Thr3=",
            ],
            "MKTAY",
        ),
        (["p.[Lys2Ala;Thr3Ser]", "p.[(Lys2Ala;Thr3Ser)]", "T3S K2A", "p.K2A, p.T3S"], "MASAY"),
        (["K2del", "K2-", "p.Lys2del", "K2delK"], "MTAY"),
        (["K2_A4del", "p.Lys2_Ala4del", "K2_A4delKTA", "K2-:T3-:A4-"], "MY"),
        (["K2_T3insG", "p.Lys2_Thr3insGly", "K2_T3insGly"], "MKGTAY"),
        (["K2_T3insALA", "p.Lys2_Thr3insAlaLeuAla"], "MKALATAY"),
        (["K2delinsAG", "p.Lys2delinsAlaGly", "K2A:K2_T3insG"], "MAGTAY"),
        (["K2dup", "p.Lys2dup"], "MKKTAY"),
        (["A4_Y5dup"], "MKTAYAY"),
        (["T3*", "p.Thr3Ter", "p.Thr3*", "T3*:Y5A", "T3stop", "p.Lys2_Thr3insTer"], "MK"),
        (["p.Thr3delinsGlyTer", "T3G:A4*"], "MKG"),
        (["M1*"], ""),
        (["K2Xaa"], "MXTAY"),
        (["NM_1.2(HBB):c.5A>T (p.Lys2Met)"], "MMTAY"),
    ],
)
def test_protein_names(names, mutant):
    for name in names:
        assert mutant_of(esm, "MKTAY", name) == esm.encode(mutant), name


@pytest.mark.parametrize("model", ["hyenadna", "glm2", "rnafm", "nt-v2", "dnabert-6", "bpe"])
@pytest.mark.parametrize(
    ("names", "mutant"),
    [
        (["7G>A", "G7A", "c.7G>A", "r.7g>a", "NC_1.1:g.7G>A", "GT7AT"], "ACGTACATCC"),
        (["GT7G", "8del", "c.8delT", "T8-", "7GT>G", "U8del"], "ACGTACGCC"),
        (["G7GAA", "7_8insAA", "c.7delinsGAA"], "ACGTACGAATCC"),
        (["c.[1A>T;9_10del]"], "TCGTACGT"),
        (["NM_1.2(HBB):c.7G>C (p.Val3Leu)"], "ACGTACCTCC"),
        (["7_8dup"], "ACGTACGTGTCC"),
        (["7_10inv"], "ACGTACGGAC"),
        (["c.7=", "c.7G=", "c.="], "ACGTACGTCC"),
    ],
)
def test_nucleotide_names(model, names, mutant):
    tok = tokenizer(model)
    for name in names:
        assert mutant_of(tok, "ACGTACGTCC", name) == tok.encode(mutant), name


@pytest.mark.parametrize(
    ("model", "wild_type", "name", "mutant"),
    [
        ("esmc", "MKT|AY", "K2*", "M|AY"),
        ("esmc", "MKT|AY", "T3dup:A4del", "MKTT|Y"),
        ("glm2", "<+>MKT<->acg", "K2*:4A>T", "<+>M<->tcg"),
        ("glm2", "<+>MGATTACA", "M1del", "<+>GATTACA"),
        ("saprot", "MaKvTp", "M1_K2insG:T3W", "MaG#KvWp"),
        ("ablang2", "EVQ|DIQ", "Q3del:D4dup", "EV|DDIQ"),
        ("esm-msa", "MK-TA", "K2del:T4*", "M----"),
        ("evo", "ACgt", "3G>A:4dup", "ACatt"),
        ("gpn", "ACNT", "N3G:1_2insT", "ATCGT"),
        ("calm", "AUG NNN\nGCU", "4_6delinsAAA", "AUGAAAGCU"),
        ("dnabert-6", "ACGTNCGTAC", "N5A", "ACGTACGTAC"),
        ("dnabert-6", "ACGTAC CGTACG", "7G>T", "ACGTACT"),
        ("generator", "<bog>ACGTAC", "1A>T", "<bog>TCGTAC"),
        ("nt-v2", Seq("acgtacg"), "1del", "CGTACG"),
    ],
)
def test_a_models_own_forms(model, wild_type, name, mutant):
    tok = tokenizer(model)
    assert mutant_of(tok, wild_type, name) == tok.encode(mutant)


def test_an_indel_brings_in_bases_that_were_trimmed():
    calm = seqtok.get("calm", trim=True)
    assert mutant_of(calm, "AUGGCUA", "1del") == calm.encode("UGGCUA")


def test_the_three_letter_codes_are_iupacs():
    assert protein_letters_3to1_extended.items() <= seqtok.sequences.THREE_LETTER_CODES.items()


def random_edit(wild, letters, unit, rng):
    """A name, and the residues that it replaces and with what. Indels are multiples of ``unit``."""
    is_protein = len(letters) > 4
    spell = rng.choice([str, seq3]) if is_protein else str
    start = rng.randrange(len(wild) - 2 * unit)
    end = start + unit * rng.randint(1, 2)
    new = "".join(rng.choices(letters, k=unit * rng.randint(1, 2)))

    def at(index):
        return f"{spell(wild[index]) * is_protein}{index + 1}"

    span = f"{at(start)}_{at(end - 1)}" if end - start > 1 else at(start)
    edits = [
        (f"{spell(wild[start])}{start + 1}{spell(new[0])}", start, start + 1, new[0]),
        (f"{span}del", start, end, ""),
        (f"{span}dup", end, end, wild[start:end]),
        (f"{span}delins{spell(new)}", start, end, new),
        (f"{at(start)}_{at(start + 1)}ins{spell(new)}", start + 1, start + 1, new),
    ]
    return rng.choice(edits + [(f"{at(start)}*", start, len(wild), "")] * is_protein)


@pytest.mark.parametrize("model", [m for m in (*SEQUENCE_MODELS, "bpe") if m not in UNEDITABLE])
def test_each_mutant_is_its_edited_window_encoded_afresh(model):
    tok = tokenizer(model)
    letters = AMINO_ACIDS if tok.spec.kind == "protein" else "ACGT"
    unit = {"calm": 3, "generator": 6}.get(model, 1)
    size = 128 if model == "nt-v3" else 20

    @settings(max_examples=15)
    @given(hs.integers(14, 200), hs.integers(0, 1000))
    def check(length, seed):
        rng = random.Random(seed)
        wild = "".join(rng.choices(letters, k=length * unit))
        edits = [random_edit(wild, letters, unit, rng) for _ in range(8)]
        scan = st.variants(tok, wild, [edit[0] for edit in edits], size=size)
        for (_, start, end, new), place, rows in zip(
            edits, scan.residues, scan.pairs(1), strict=True
        ):
            assert place.start <= start <= min(end, place.stop)
            texts = wild[place], wild[place.start : start] + new + wild[end : place.stop]
            for text, found in zip(texts, rows, strict=True):
                assert found.input_ids.tolist() == tok([text], padding=True).input_ids
                assert found.input_ids.numel() <= size
            whole = wild, wild[:start] + new + wild[end:]
            assert place == slice(0, len(wild)) or max(map(len, map(tok.tokenize, whole))) > 15

    check()


def test_a_window_is_around_its_variant():
    wild = "".join(random.Random(0).choices(AMINO_ACIDS, k=4613))
    names = [f"{wild[at]}{at + 1}A" for at in (3, 2000, 4612)]
    scan = st.variants(esm, wild, names)
    assert scan.residues == [slice(0, 1022), slice(1489, 2511), slice(3591, 4613)]
    assert scan.batch.input_ids.shape == scan.masked_batch.input_ids.shape == (3, 1024)
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*too far apart.*1024 tokens"):
        st.variants(esm, wild, [names[0], ":".join(names[:2])])


def test_a_window_keeps_the_marker_in_force():
    glm = tokenizer("glm2")
    scan = st.variants(glm, "<+>MKT<->AYIAKQRQ", ["A7W", "K2del"], size=5)
    assert glm.batch_decode(scan.batch.input_ids) == ["<->YIWK", "<+>MT<-><pad>"]
    assert scan.residues == [slice(4, 8), slice(0, 3)]


@pytest.mark.parametrize(
    ("model", "names", "message"),
    [
        ("esm2", ["M3A", "K4A"], "has T at 3, not M. All the variants fit with first=3"),
        ("esm2", ["p.Met3del", "K4_T5insG"], "fit with first=3"),
        ("esm2", ["M1A", "W2A"], r"index 1.*has K at 2, not W\.$"),
        ("esm2", ["K2_W4del"], "has A at 4, not W"),
        ("esm2", ["K2_A4delKWA"], "has T at 3, not W"),
        ("esm2", ["A0G"], "runs from 1 to 4"),
        ("esm2", ["K2A:K2C"], "twice"),
        ("esm2", ["K2_A4del:T3S"], "twice"),
        ("esm2", ["K2_A4del:K2_T3insG"], "twice"),
        ("esm2", ["K2J"], "no token"),
        ("esm2", ["A4_K2del"], "backwards"),
        ("esm2", ["K2_A4insG"], "neighbours"),
        ("esm2", ["p.Lys2AlafsTer5"], "not in its name"),
        ("esm2", ["p.Ter5GlnextTer9"], "not in its name"),
        ("esm2", ["*5Q"], "changes the stop"),
        ("esm2", ["p.Met1?"], "does not say"),
        ("esm2", ["p.[Lys2Ala];[Thr3Ser]"], "not one allele"),
        ("esm2", ["p.[Lys2Ala];p.[Thr3Ser]"], "not one allele"),
        ("esm2", ["p.[Lys2Ala]+[Thr3Ser]"], "not one allele"),
        ("esm2", ["p.(Lys2_Ala4)del"], "uncertain"),
        ("hyenadna", ["c.(2_4)del"], "uncertain"),
        ("esm2", ["p.Lys2X"], "Ter or Xaa"),
        ("esm2", ["K2X"], "Ter or Xaa"),
        ("esm2", ["p.Lys2Alx"], "three-letter"),
        ("esm2", ["4A>G"], "written for nucleotides"),
        ("esm2", ["K2AG"], "K2delinsAG"),
        ("esm2", ["K2"], "not the name"),
        ("esm2", [""], "not the name"),
        ("esm2", [float("nan")], "not the name"),
        ("hyenadna", ["p.Ala1Gly"], "mixes the forms|written for a protein"),
        ("hyenadna", ["A1*"], "written for a protein"),
        ("hyenadna", ["c.2+1G>A"], "intron"),
        ("hyenadna", ["c.-2G>A"], "UTR"),
        ("nt-v2", ["A1E"], "no token"),
        ("calm", ["A1T", "2del"], r"index 1.*'2del'"),
    ],
)
def test_a_variant_that_does_not_fit(model, names, message):
    tok, wild = tokenizer(model), "MKTA" if model == "esm2" else "ACGTAC"
    with pytest.raises(seqtok.InvalidInputError, match=message) as raised:
        st.variants(tok, wild, names)
    scan = st.variants(tok, wild, names, skip_invalid=True)
    assert str(raised.value).endswith(scan.skipped[str(names[raised.value.index])])
    assert len(scan) + len(scan.skipped) == len(names)


@pytest.mark.parametrize(("wild_type", "name"), [("ATGGCT", "6dup"), ("ATGGNC", "G4C")])
def test_a_variant_that_no_token_shows(wild_type, name):
    with pytest.raises(seqtok.InvalidInputError, match="no token shows it"):
        st.variants(seqtok.get("calm", trim=True), wild_type, [name])


def test_an_alignment_takes_no_insertion():
    scan = st.variants(tokenizer("esm-msa"), "MKT", ["K2dup", "M1_K2insA"], skip_invalid=True)
    assert ["no columns" in cause for cause in scan.skipped.values()] == [True, True]


def test_a_deletion_stays_in_its_chain():
    with pytest.raises(seqtok.InvalidInputError, match="one chain"):
        st.variants(tokenizer("esmc"), "MK|TA", ["K2_T3del"])


def test_the_rest_go_on():
    scan = st.variants(esm, "MKTA", ["K2A", "oops", "T3del", "W4A"], skip_invalid=True)
    assert (scan.names, scan.indices.tolist()) == (["K2A", "T3del"], [0, 2])
    assert list(scan.skipped) == ["oops", "W4A"]
    assert esm.batch_decode(scan.batch.input_ids, True) == ["MATA", "MKA"]


def test_names_that_fit_the_wrong_numbering_by_chance_are_skipped_too():
    wild = "MKTAAYIIAKQRQISFVKSH"
    scan = st.variants(esm, wild, st.saturation(wild, first=2), skip_invalid=True)
    assert scan.names == []
    assert "by chance. All the variants fit with first=2" in scan.skipped["A5G"]
    assert scan.run(None).tolist() == []


def test_saturation():
    assert st.saturation("a c\n", first=7) == ["A7C", "A7G", "A7T", "C8A", "C8G", "C8T"]
    assert st.saturation("AU")[:3] == ["A1C", "A1G", "A1U"]
    assert st.saturation("GA", alphabet="AW") == ["G1A", "G1W", "A2W"]
    names = st.saturation(Seq("MK|T*"))
    assert names == [f"{a}{n}{b}" for n, a in enumerate("MKT", 1) for b in AMINO_ACIDS if a != b]
    with pytest.raises(seqtok.InvalidInputError, match="letters"):
        st.saturation("M<mask>T")
    with pytest.raises(seqtok.InvalidInputError, match="letters"):
        st.saturation(None)


def test_a_saturation_scan_builds_no_row():
    wild = "".join(random.Random(0).choices(AMINO_ACIDS, k=2000))
    names = st.saturation(wild)
    tracemalloc.start()
    scan = st.variants(esm, wild, names)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(scan) == 38_000
    assert peak < 700 * len(scan)  # where a row alone takes 1,024 bytes
