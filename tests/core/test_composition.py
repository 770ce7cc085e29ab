"""Plugins that add to tokenizers which they do not own."""

import pickle
import re
from itertools import product

import click
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from seqtok_tools._cli import main
from support import BERT, ESM2, esm_ids, forms, tokenizer

esm = tokenizer("esm2")


class Hooks:
    """A plugin whose hooks return what it was given."""

    def __init__(self, **results):
        self.results = results
        for hook, result in results.items():
            setattr(self, f"seqtok_{hook}", seqtok.hookimpl(lambda result=result: result))

    def __reduce__(self):
        return Hooks.from_dict, (self.results,)

    @classmethod
    def from_dict(cls, results):
        return cls(**results)


class Variant:
    def __init__(self, base, options=None, **changes):
        self.base, self.options, self.changes = base, options or {}, changes

    @seqtok.hookimpl
    def seqtok_spec(self, name):
        spec = seqtok.get(self.base, **self.options).spec
        return spec.replace(**{"name": name, **self.changes})


def replacing(old, new):
    return Hooks(preprocessor=lambda texts: [text.replace(old, new) for text in texts])


class Shifts:
    def __init__(self, old, new):
        self.old, self.new = old, new

    @seqtok.hookimpl
    def seqtok_encoder(self, encode):
        def shifted(texts):
            rows = encode(texts)
            return rows.with_ids(np.where(rows.ids == self.old, self.new, rows.ids))

        return shifted


def test_the_order_of_preprocessors_and_encoders(register):
    register(replacing("A", "C"), "a-to-c"), register(replacing("C", "D"), "c-to-d")
    assert seqtok.get("esm2", plugins=["c-to-d", "a-to-c"]).tokenize("A") == ["D"]
    assert seqtok.get("esm2", plugins=["a-to-c", "c-to-d"]).tokenize("A") == ["C"]
    register(Shifts(5, 6), "5-to-6"), register(Shifts(6, 7), "6-to-7")
    assert seqtok.get("esm2", plugins=["5-to-6", "6-to-7"]).encode("A") == [0, 7, 2]
    assert seqtok.get("esm2", plugins=["6-to-7", "5-to-6"]).encode("A") == [0, 6, 2]
    assert seqtok.get("esm2").encode("A") == esm_ids("A")
    assert {"a-to-c", "kmers"} <= set(seqtok.addons()) - set(seqtok.available())
    with pytest.raises(seqtok.UnknownTokenizerError, match="plugins="):
        seqtok.get("a-to-c")


def test_a_function_around_an_encoder_leaves_it_the_decoding(register):
    tok = seqtok.get("dnabert-6", plugins=[register(Shifts(0, 0))])
    assert tok.decode(tok.encode("ACGTACGT"), skip_special_tokens=True) == "ACGTACGT"


def test_all_mixins_are_mixed_in(register):
    register(Hooks(methods=type("Counts", (), {"count": lambda self: len(self.spec.tokens)})))
    tok = seqtok.get("caduceus", plugins=["mine"])
    for form in forms(tok):
        assert (form.count(), form.complement_map[7]) == (12, 10)


def positions(batch):
    batch["position_ids"] = [np.arange(len(row)) + 2 for row in batch["input_ids"]]
    return batch


@pytest.mark.parametrize("base", [("esm2", None), ("text", BERT)])
def test_outputs_run_wherever_a_batch_is_made(register, base):
    tok = seqtok.get(base[0], source=base[1], plugins=[register(Hooks(outputs=positions))])
    seqs, options = ["M K", "M"], {"padding": True, "return_tensors": "pt"}
    batches = [
        *(form(seqs, **options) for form in forms(tok)),
        *(form.pad([form(seq) for seq in seqs], **options) for form in forms(tok)),
        tok(seqs, **options, device="cpu"),
        tok.collate(tok(seqs, add_special_tokens=False).input_ids, **options),
        st.windows(tok, seqs, 9, 0).batch,
        st.MaskingCollator(tok)(seqs),
    ]
    if tok.spec.is_sequence:
        batches.append(st.variants(tok, "MK", ["M1A", "K2A"]).masked_batch)
    for batch in batches:
        assert batch["position_ids"].tolist() == [[2, 3, 4, 5]] * 2
    for form in forms(tok):
        assert form("M")["position_ids"] == [2, 3, 4]
    assert tok(seqs, **options, device="meta").position_ids.is_meta


def test_a_variant_keeps_its_originals_behaviour_and_options(register, tmp_path):
    register(Variant("glm2", max_length=99))
    assert seqtok.get("mine").encode("ACGT") == [33, 29, 31, 32, 30]
    tok = seqtok.get("mine", kind="protein", strand="-")
    tok.save_pretrained(tmp_path)
    for form in (tok, seqtok.convert(tmp_path), pickle.loads(pickle.dumps(tok))):
        assert (form.encode("CAT"), form.model_max_length) == ([34, 23, 5, 11], 99)
    assert seqtok.convert(tmp_path, kind="dna").encode("CAT") == [34, 31, 29, 30]

    register(Variant("nt-v2", template="$A"))
    assert seqtok.get("mine").tokenize("ACGTACG") == ["ACGTAC", "G"]
    register(Variant("protbert", aliases={"J": "L"}, options={}))
    assert seqtok.get("mine", replace_rare=True).tokenize("JU") == ["L", "X"]
    register(Variant("calm"))
    assert seqtok.get("mine", trim=True).tokenize("AUGG") == ["AUG"]
    with pytest.raises(seqtok.OptionError, match="colour"):
        seqtok.get("mine", colour=1)


def test_replace_merges_options():
    options = tokenizer("glm2").spec.replace(options={"quiet": True}).options
    assert (options["quiet"], options["strand"]) == (True, "+")


def test_a_variant_claims_a_source_only_by_name(register):
    register(Variant("esm2", aliases={"J": "L"}))
    assert seqtok.convert(ESM2).name == "esm2"
    assert seqtok.get("mine", source=ESM2).tokenize("J") == ["L"]


class Unrenamed:
    @seqtok.hookimpl
    def seqtok_spec(self):
        return seqtok.get("esm2").spec

    @seqtok.hookimpl
    def seqtok_preprocessor(self):
        return lambda texts: [text.replace("J", "L") for text in texts]


def test_saving_keeps_every_plugin_or_names_the_missing_one(tmp_path):
    seqtok.register(Unrenamed(), name="unrenamed")
    seqtok.get("unrenamed").save_pretrained(tmp_path)
    assert seqtok.convert(tmp_path).encode("J") == [0, 4, 2]
    seqtok.unregister("unrenamed")
    with pytest.raises(seqtok.UnknownTokenizerError, match="needs the plugin 'unrenamed'"):
        seqtok.convert(tmp_path)


def test_the_last_plugin_that_answers_settles_a_files_kind(register, tmp_path):
    (tmp_path / "in").write_text(">a\nMKLF\n")
    answer = esm.spec.replace(template="$A")
    register(Hooks(for_kind=answer), "answers"), register(Hooks(for_kind=None), "silent")
    tok = seqtok.get("esm2", plugins=["answers", "silent"])
    assert st.encode_file(tok, tmp_path / "in").tolist() == [esm_ids("MKLF")[1:-1]]


def test_a_plugin_brings_a_command(register):
    register(Hooks(commands=[click.Command("hello", callback=lambda: print("hi"))]))
    assert CliRunner().invoke(main, ["hello"]).output == "hi\n"
    assert {"hello", "train", "encode"} <= set(CliRunner().invoke(main, ["--help"]).output.split())


def test_a_broken_addon_is_named_and_stops_nothing_else(register, tmp_path):
    class Broken:
        @seqtok.hookimpl
        def seqtok_formats(self):
            raise KeyError("oops")

    register(Broken(), "broken")
    (tmp_path / "in.txt").write_text("MKLF\n")
    with pytest.warns(RuntimeWarning, match="'broken'.*oops"):
        assert list(st.read(tmp_path / "in.txt")) == [("1", "MKLF")]


def test_reading_a_ragged_changes_nothing(register):
    class WritesThroughViews:
        @seqtok.hookimpl
        def seqtok_encoder(self, encode):
            def override(texts):
                rows = encode(texts)
                views, _ = list(rows), rows.offsets
                for row in views:
                    row[0] = 24
                return rows

            return override

    tok = seqtok.get("esm2", plugins=[register(WritesThroughViews())])
    assert tok(["MK", "T*"]).input_ids == [esm_ids("XK"), esm_ids("X")]


ATOMS = ["<pad>", "C", "c", "[N+]", "[nH]", "[NH]", "[n+]"]


def atoms(tokens, **fields):
    spec = {"kind": "letters", "fold_case": False, "specials": {"pad": "<pad>"}} | fields
    return Hooks(spec=seqtok.Spec(name="mine", tokens=tokens, **spec))


def test_bracketed_tokens_can_be_ordinary_ones(register):
    tok = seqtok.get(register(atoms(ATOMS, bracketed_specials=False)))
    text = "c[n+][N+][nH][NH]C"
    assert tok.encode(text + "<PAD>") == tok([text + "<pad>"]).input_ids[0] == [2, 6, 3, 4, 5, 1, 0]
    assert tok.decode(tok.encode(text), skip_special_tokens=True) == text
    assert seqtok.testing.check_plugin("mine") is None
    with pytest.raises(seqtok.InvalidInputError, match="position 2"):
        seqtok.get(register(atoms(ATOMS[:4]))).encode("c[n+]")


class Pairs(seqtok.Encoder):
    def __call__(self, batch):
        words = (re.findall("AC|[ACGT]", text) for text in batch)
        return seqtok.Ragged.from_rows([[self.spec.vocab[w] for w in row] for row in words])


def upper(texts):
    return [text.upper() for text in texts]


PAIRS = seqtok.Spec(name="mine", kind="dna", tokens=[*"ACGT", "AC"])
UPPER_ATOMS = atoms(["<pad>", "C", "[N+]"]).results


@pytest.mark.parametrize(
    ("plugin", "advice"),
    [
        (atoms(ATOMS), r"(?s)'\[nH\]' is taken for a special.*bracketed_specials=False"),
        (Hooks(**UPPER_ATOMS, preprocessor=upper), r"(?s)'\[n\+\]' is read as.*fold_case"),
        (Variant("glm2", plugins=[]), r"(?s)under glm2.*Spec's plugins"),
        (Hooks(spec=PAIRS, encoder=Pairs(PAIRS)), r"(?s)'AC'.*Set the Spec's k"),
    ],
)
def test_check_plugin_says_what_to_change(register, plugin, advice):
    with pytest.raises(AssertionError, match=advice):
        seqtok.testing.check_plugin(register(plugin))


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5, 7, 8, 9])
@pytest.mark.parametrize("form", ["overlapping", "framed", "with singles", "shuffled"])
def test_kmers_of_any_size(k, form):
    kmers = list(map("".join, product("ACGT", repeat=k)))
    kmers = kmers[1::2] + kmers[::2] if form == "shuffled" else kmers
    singles = "ACGTN" * (form == "with singles" and k > 1)
    spec = seqtok.Spec(
        name="k",
        kind="dna",
        plugins=["kmers"],
        k=k,
        overlapping=form == "overlapping",
        tokens=["<unk>", *singles, *kmers],
        specials={"unk": "<unk>"},
    )
    tok = seqtok.convert(spec, **({} if singles else {"trim": True}))

    @given(hs.lists(hs.text("ACGT" * 5 + "N", max_size=30), min_size=1, max_size=3))
    def check(seqs):
        step = 1 if spec.overlapping else k
        cut = [[seq[i : i + k] for i in range(0, len(seq) - k + 1, step)] for seq in seqs]
        cut = [re.findall(f"[ACGT]{{{k}}}|.", seq) for seq in seqs] if singles else cut
        wanted = [[spec.vocab.get(kmer, 0) for kmer in row] for row in cut]
        assert tok(seqs).input_ids == [tok.encode(seq) for seq in seqs] == wanted

    check()
