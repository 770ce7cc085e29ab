"""Variants.run, against plain computations."""

import random

import numpy as np
import pytest
import torch

import seqtok
import seqtok_tools as st
from support import AMINO_ACIDS, tiny_model, tokenizer

esm = tokenizer("esm2")
DNA = "".join(random.Random(1).choices("ACGT", k=90))
DNA_EDITS = {
    f"{DNA[0]}1{'T' if DNA[0] != 'T' else 'A'}": ("T" if DNA[0] != "T" else "A") + DNA[1:],
    "40del": DNA[:39] + DNA[40:],
    "40_41insGG": DNA[:40] + "GG" + DNA[40:],
    "80_90del": DNA[:79],
    "7=": DNA,
}


def logits_of(model):
    return lambda batch: model(**batch).logits


@torch.no_grad()
def log_p(model, ids):
    return model(torch.tensor([ids])).logits[0].log_softmax(-1).double()


def causal(model, ids):
    table = log_p(model, ids)
    return sum(table[at - 1, ids[at]].item() for at in range(1, len(ids)))


def masked(ids, places, mask):
    return [mask if at in places else i for at, i in enumerate(ids)]


def pseudo(model, tok, ids, span=1):
    places = [at for at, i in enumerate(ids) if i not in tok.all_special_ids]
    hidden = ({*range(at, at + span)} & {*places} for at in places)
    tables = (log_p(model, masked(ids, own, tok.mask_token_id)) for own in hidden)
    return sum(table[at, ids[at]].item() for at, table in zip(places, tables, strict=True))


@pytest.mark.parametrize("name", ["evo", "nt-v2", "bpe", "hyenadna"])
@pytest.mark.parametrize("tensors", ["pt", "np"])
def test_causal_scores(name, tensors):
    tok = tokenizer(name)
    model = tiny_model(tok, causal=True)

    @torch.no_grad()
    def logits(batch):
        found = model(torch.as_tensor(batch.input_ids)).logits  # with no attention mask
        return found if tensors == "pt" else found.numpy()

    scores = st.variants(tok, DNA, DNA_EDITS, return_tensors=tensors).run(logits, "causal")
    wanted = [
        causal(model, tok.encode(s)) - causal(model, tok.encode(DNA)) for s in DNA_EDITS.values()
    ]
    assert isinstance(scores, torch.Tensor if tensors == "pt" else np.ndarray)
    assert scores.tolist() == pytest.approx(wanted, abs=1e-3)


def test_an_empty_mutant_needs_no_model():
    tok = tokenizer("progen2")
    model = tiny_model(tok, causal=True)
    (score,) = st.variants(tok, "MKT" * 60, ["M1*"]).run(logits_of(model), "causal", 200)
    assert score.item() == pytest.approx(-causal(model, tok.encode("MKT" * 60)), abs=1e-2)


@pytest.mark.parametrize(("name", "span"), [("nt-v2", 1), ("bpe", 1), ("dnabert-6", 6)])
@pytest.mark.parametrize("side", ["left", "right"])
def test_pseudo_scores(name, span, side):
    tok = seqtok.convert(tokenizer(name), padding_side=side)
    model = tiny_model(tok)
    scores = st.variants(tok, DNA, DNA_EDITS).run(logits_of(model), "pseudo")
    each = [pseudo(model, tok, tok.encode(s), span) for s in DNA_EDITS.values()]
    assert scores.tolist() == pytest.approx([own - each[-1] for own in each], abs=1e-3)


@pytest.mark.parametrize("name", ["hyenadna", "nt-v2", "dnabert-6", "calm", "glm2"])
def test_masked_scores_in_windows(name):
    tok, wild = tokenizer(name), "ACGTTGCA" * 12
    model = tiny_model(tok, position_embedding_type="rotary")
    names = {"C2T": {1: "T"}, "A49G:C50A": {48: "G", 49: "A"}, "A96C": {95: "C"}}
    scan = st.variants(tok, wild, names, size=12)
    wanted = []
    for changes, place in zip(names.values(), scan.residues, strict=True):
        mutant = "".join(changes.get(at, letter) for at, letter in enumerate(wild))
        old, new = tok.encode(wild[place]), tok.encode(mutant[place])
        places = [at for at in range(len(old)) if old[at] != new[at]]
        table = log_p(model, masked(old, places, tok.mask_token_id))
        wanted.append(sum((table[at, new[at]] - table[at, old[at]]).item() for at in places))
    assert scan.run(logits_of(model)).tolist() == pytest.approx(wanted, abs=1e-4)
    assert scan.score(model(**scan.masked_batch).logits).tolist() == pytest.approx(wanted, abs=1e-4)


def test_a_residue_that_is_named_is_masked_even_if_it_stays():
    nt = tokenizer("nt-v2")
    scan = st.variants(nt, "ACGTACGTACGTA", ["A1A:A13C"])
    assert nt.batch_decode(scan.masked_batch.input_ids) == ["<cls><mask>GTACGT<mask>"]


def test_a_deletion_and_a_window_under_esm2(esm_model, esm_upstream):
    def ids(text):
        return esm_upstream(text).input_ids

    wild = "MQIFVKTLTGKTITLEVEPSD"
    (score,) = st.variants(esm, wild, ["p.Phe4del"]).run(logits_of(esm_model), "pseudo")
    wanted = pseudo(esm_model, esm, ids(wild[:3] + wild[4:])) - pseudo(esm_model, esm, ids(wild))
    assert score.item() == pytest.approx(wanted, abs=1e-3)

    wild = "".join(random.Random(0).choices(AMINO_ACIDS, k=4613))
    (score,) = st.variants(esm, wild, [f"{wild[2000]}2001W"]).run(logits_of(esm_model))
    window = ids(wild[1489:2511])
    table = log_p(esm_model, masked(window, [512], esm_upstream.mask_token_id))
    wanted = table[512, ids("W")[1]] - table[512, window[512]]
    assert score.item() == pytest.approx(wanted.item(), abs=1e-4) != 0


@pytest.mark.parametrize(("method", "rows"), [("masked", 2), ("causal", 4), ("pseudo", 13)])
def test_each_distinct_row_runs_once_within_the_budget(method, rows):
    seen = []

    def model(batch):
        assert batch.input_ids.numel() <= 12
        seen.extend(map(tuple, batch.input_ids.tolist()))
        return torch.zeros(*batch.input_ids.shape, 33)

    st.variants(esm, "MKTA", ["K2A", "p.Lys2Ala", "K2W", "T3S"]).run(model, method, 12)
    assert len(seen) == len(set(seen)) == rows


def test_what_a_method_cannot_score():
    scan = st.variants(esm, "MKTA", ["oops", "K2A", "K2del"], skip_invalid=True)
    with pytest.raises(seqtok.InvalidInputError, match=r"index 2.*'K2del'.*'pseudo'.*'causal'"):
        scan.run(None)
    with pytest.raises(seqtok.InvalidInputError, match=r"moves a boundary.*'pseudo'.*'causal'"):
        st.variants(tokenizer("bpe"), DNA, st.saturation(DNA)).run(None)
    with pytest.raises(seqtok.OptionError, match="'causal'"):
        st.variants(tokenizer("evo"), "ACGT", ["A1T"]).run(None, "pseudo")
    with pytest.raises(seqtok.OptionError, match="method must be"):
        scan.run(None, "marginal")
    with pytest.raises(seqtok.InvalidInputError, match="hidden states"):
        scan.run(lambda batch: torch.zeros(*batch.input_ids.shape, 320), "causal")


def test_the_variants_that_a_mask_can_score():
    tok, wild = tokenizer("bpe"), DNA[:30]
    names = [*st.saturation(wild), "3del"]
    mutants = (wild[: int(n[1:-1]) - 1] + n[-1] + wild[int(n[1:-1]) :] for n in names[:-1])
    cuts = [[*map(len, tok.tokenize(text))] for text in (wild, *mutants)]
    scan = st.variants(tok, wild, names)
    assert scan.maskable.tolist() == [own == cuts[0] for own in cuts[1:]] + [False]
    chosen, logits = scan.select(scan.maskable), logits_of(tiny_model(tok))
    assert chosen.names == [names[index] for index in chosen.indices] != []
    assert torch.equal(chosen.run(logits), st.variants(tok, wild, chosen.names).run(logits))
