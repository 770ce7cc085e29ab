"""Made-up decks as programs export them, against a list of cards as long as the real one."""

import gzip

import pytest

import seqtok
from seqtok_magicbert import Deck, read_deck

FRONTS = [f"Made-up Card {i:05}" for i in range(33_000)]
CARDS = [name + f" // Back {i}" * (i % 3 == 0) for i, name in enumerate(FRONTS)]
MAIN, SIDE, LONE = FRONTS[::550], FRONTS[1:16], FRONTS[-1:]


def lines(names, code=""):
    return "".join(f"1 {name}{code}\n" for name in names)


def dek(main, side):
    rows = "".join(
        f'  <Cards CatID="7" Quantity="1" Sideboard="{is_side}" Name="{name}" Annotation="0" />\n'
        for names, is_side in ((main, "false"), (side, "true"))
        for name in names
    )
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<Deck>\n<NetDeckID>0</NetDeckID>\n{rows}</Deck>'
    )


@pytest.fixture(scope="module")
def tok(tmp_path_factory):
    path = tmp_path_factory.mktemp("cards") / "names.txt.gz"
    path.write_bytes(gzip.compress("\n".join(CARDS).encode()))
    return seqtok.get("magicbert", source=path)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            f"Companion\n{lines(LONE)}\nDeck\n{lines(MAIN, ' (ABC) 1')}\nSideboard\n{lines(SIDE)}",
            Deck(companion=LONE, main=MAIN, sideboard=SIDE),
        ),
        (f"Deck\n{lines(MAIN, ' (ABC) 1')}", Deck(main=MAIN)),
        (f"{lines(MAIN)}\n{lines(SIDE)}", Deck(main=MAIN, sideboard=SIDE)),
        (dek(MAIN, SIDE), Deck(main=MAIN, sideboard=SIDE)),
        (dek(FRONTS[:99], LONE), Deck(commander=LONE, main=FRONTS[:99])),
    ],
    ids=["a companion", "no sideboard", "no headings", "dek", "dek with a commander"],
)
def test_an_export_has_its_sections_and_each_name_its_card(tok, write, text, wanted):
    deck = read_deck(write(text))
    assert deck == wanted
    assert len(tok.card_token_ids()) == len(CARDS)
    assert tok.tokenize(deck.main) == [CARDS[int(name[-5:])] for name in wanted.main]
