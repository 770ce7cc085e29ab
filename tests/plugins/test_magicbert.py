import pytest
import torch

import seqtok
from support import CARDS, forms, tokenizer

cards = tokenizer("magicbert")


def id_of(name):
    return 5 + CARDS.index(name)


def test_there_is_no_built_in_vocabulary():
    with pytest.raises(seqtok.OptionError, match="source="):
        seqtok.get("magicbert")


def test_every_source_gives_the_same_vocabulary(tmp_path):
    (tmp_path / "names.txt").write_bytes(("\ufeff" + "\r\n".join([*CARDS, "", CARDS[0]])).encode())
    cards.save_pretrained(tmp_path / "saved")
    for source in ("names.txt", "saved", "saved/tokenizer.json"):
        assert seqtok.get("magicbert", source=tmp_path / source).get_vocab() == cards.get_vocab()


@pytest.mark.parametrize("tok", forms(cards))
def test_upstreams_methods_without_its_faults(tok):
    deck, ids = ["Sol Ring", "Island"], [2, 13, 6, 3]
    assert tok.card_token_ids() == list(range(5, 305))
    assert [tok.is_card_token(t) for t in ("Island", "[PAD]", "No Such")] == [True, False, False]
    assert [tok.is_card_id(i) for i in (5, 4, 305, -1)] == [True, False, False, False]
    assert torch.equal(tok.convert_card_names_to_ids(iter(deck)), torch.tensor([13, 6]))
    assert tok.convert_card_names_to_ids([]).dtype == torch.long
    assert tok.encode(deck) == tok(deck)["input_ids"] == ids
    assert tok.encode([deck, []], max_length=5) == [[*ids, 0], [2, 3, 0, 0, 0]]
    assert (tok.encode([]), tok.encode("Sol Ring")) == ([2, 3], [2, 13, 3])
    assert tok.encode(deck, ["Island"]) == [*ids, 6, 3]
    assert tok.decode([2, 13, 4, 6, 3, 0], skip_special_tokens=True) == [
        "Sol Ring",
        "[MASK]",
        "Island",
    ]
    overflow = {"truncation": True, "max_length": 4, "stride": 1, "return_overflowing_tokens": True}
    assert tok.encode([*deck, "Sol Ring"], **overflow) == [ids, [2, 6, 13, 3]]
    with pytest.raises(seqtok.InvalidInputError, match="position 2"):
        tok.encode(["Sol Ring", "", "Island"])


def test_padding_defaults_to_the_limit():
    assert seqtok.get("magicbert", source=CARDS, model_max_length=5).encode(["Island"]) == [
        2,
        6,
        3,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("typed", "card"),
    [
        (" sol  RING\n", "Sol Ring"),
        ("Seance", "Séance"),
        ("Se\u0301ance", "Séance"),
        ("Urza\u2019s Saga", "Urza's Saga"),
        ("Fire/Ice", "Fire // Ice"),
        ("fire", "Fire // Ice"),
    ],
)
def test_names_as_people_type_them(typed, card):
    assert cards.encode([typed, "Island"]) == [2, id_of(card), 6, 3]


def test_a_loose_name_must_pick_one_card():
    tok = seqtok.get(
        "magicbert", source=["Start // Finish", "Start // Fire", "Bind", "Bind // Liberate"]
    )
    assert tok.encode(["bind"]) == [2, 7, 3]
    with pytest.raises(seqtok.InvalidInputError, match="'Start // Finish' or 'Start // Fire'"):
        tok.encode(["Start"])


def test_an_unknown_card():
    with pytest.raises(
        seqtok.InvalidInputError, match=r"index 1\), position 2.*Nearest: 'Sol Ring'"
    ):
        cards([["Island"], ["Island", "Sol Rnig"]])
    with pytest.raises(seqtok.InvalidInputError, match="None"):
        cards(["Island", None])
    assert seqtok.get("magicbert", source=CARDS, invalid="unk").encode(["Sol Rnig"]) == [2, 1, 3]


@pytest.mark.parametrize("odd", ["sol ring", "Sol Ring\n", b"Sol Ring", "Sol Ring"])
def test_a_large_batch_reads_every_name_as_one_deck_would(odd):
    decks = [CARDS, [], [odd], CARDS[::-1]] * 3
    ids = list(range(5, 305))
    assert cards(decks, add_special_tokens=False).input_ids == [ids, [], [13], ids[::-1]] * 3
    for near in ("", "Island\0", "Islan", max(CARDS, key=len)[:32]):
        with pytest.raises(seqtok.InvalidInputError, match="index 12"):
            cards([*decks, [near]])


@pytest.mark.parametrize("first", ["Island", "Sol Ring", "Urza's Saga"])
def test_an_empty_name_and_a_name_of_two_lines_shift_no_ids(first):
    tok = seqtok.get("magicbert", source=CARDS, invalid="unk")
    deck = [first, "", *CARDS * 4, "Island\nSol Ring"]
    assert tok.encode(deck) == [2, id_of(first), 1, *list(range(5, 305)) * 4, 1, 3]


def test_a_set_of_names_gives_the_same_ids_in_every_process():
    assert seqtok.get("magicbert", source=set(CARDS)).spec.tokens[5:] == tuple(sorted(CARDS))
