import pytest

import seqtok
from seqtok_magicbert import Deck, read_deck


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "deck.txt").write_bytes(text.encode())
        return read_deck(tmp_path / "deck.txt")

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "2 Island\n1 Hazmat Suit (Used)\n\n1 Negate",
        "\ufeff\r\n2 Island\r\n1\tHazmat Suit (Used) \r\n\r\n\r\n1 Negate\r\n\r\n",
        "About\nName Mine\n\nDeck\n2 Island (ZNR) 271\n\n"
        "1 Hazmat Suit (Used) (UST) 57\n\nSideboard\n1 Negate",
        "2 Island (SLD) 820★ *F* #Land #!Basic\n"
        "1 Hazmat Suit (Used)\nSIDEBOARD:\n1 Negate (M20) 69",
        "2x Island (znr) 1 [Land] ^Have,#37d67a^\n1x Negate [Sideboard]\n"
        "1x Opt [Maybe{noDeck}]\n1x Hazmat Suit (Used)",
        "// mine\n2 Island\n1 Hazmat Suit (Used)\nSB: 1 Negate",
        '<Deck><Cards Quantity="2" Name="Island"/><Cards Quantity="1" Name="Hazmat Suit (Used)"/>'
        '<Cards Quantity="1" Sideboard="true" Name="Negate"/></Deck>',
    ],
)
def test_every_style(read, text):
    assert read(text) == Deck(main=["Island", "Island", "Hazmat Suit (Used)"], sideboard=["Negate"])


def test_commanders(read):
    assert read("98 Island\n\n1 A\n1 B").commander == ["A", "B"]
    assert read("60 Island\n\n1 A").commander == []
    assert read("Commander\n1 A\n\n2 Island") == Deck(commander=["A"], main=["Island"] * 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4 Island\n\nIsland", "line 3"),
        ("4 Island (ZNR) 271 and more", "line 1"),
        ("999999999 Island", "limit of 10,000"),
        ("1 A\n\n99 Island", "line 3: the blank line"),
        ("2 A\n2 B\n\n2 C\n\n2 D", "line 6: the blank line"),
        ("", "no card"),
        ("<Deck><Cards", "damaged"),
        (
            '<!DOCTYPE d [<!ENTITY e "Island">]><Deck><Cards Quantity="1" Name="&e;"/></Deck>',
            "entities",
        ),
    ],
)
def test_what_is_not_understood_is_an_error(read, text, cause):
    with pytest.raises(seqtok.InvalidInputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("arena_companion.txt", [0, 1, 80, 15]),
        ("arena_no_sideboard.txt", [0, 0, 60, 0]),
        ("mtgo_prismari.txt", [0, 0, 60, 15]),
        ("mtgo_starfield.dek", [0, 0, 60, 15]),
        ("mtgo_sharuum_commander.dek", [1, 0, 99, 0]),
        ("own_moxfield_style.txt", [0, 0, 19, 3]),
        ("own_archidekt_style.txt", [1, 0, 15, 2]),
    ],
)
def test_real_decks_resolve(sample, name, sizes):
    tok = seqtok.get("magicbert", source=sample("mtg/cardnames.txt.gz"))
    sections = list(vars(read_deck(sample(f"mtg/{name}"))).values())
    assert (len(tok.card_token_ids()), list(map(len, sections))) == (33_012, sizes)
    names = [name for section in sections for name in section]
    assert all(card.startswith(name) for name, card in zip(names, tok.tokenize(names), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "1x Urza (mh1) 1 [Commander{top}]\n99x Island [Tokens]\n1x Negate [Sideboard]",
        "99 Island\n\nSIDEBOARD:\n1 Negate\n\n1 Urza",
        "// Commander\n1 Urza\n// Lands\n99 Island\n// Sideboard\n1 Negate",
        "1 Urza *CMDR*\n99 Island\n\n1 Negate",
    ],
)
def test_ways_to_mark_a_commander(read, text):
    assert read(text) == Deck(commander=["Urza"], main=["Island"] * 99, sideboard=["Negate"])
