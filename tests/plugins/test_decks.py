import bz2
import lzma

import pytest

import seqtok
import seqtok_tools as st
from seqtok_magicbert import Deck, read_deck
from support import BRIDGED, DATA, run, tokenizer


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "deck.txt").write_bytes(text.encode() if isinstance(text, str) else text)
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


def xml(main, *side):
    cards = [f'<Cards Quantity="{main}" Name="Island"/>']
    cards += [f'<Cards Quantity="1" Sideboard="true" Name="{name}"/>' for name in side]
    return "\n".join(["<Deck>", *cards, "</Deck>"])


@pytest.mark.parametrize("code", ["", " (M13) 72", " [M13]"])
def test_a_commander_is_never_left_out(read, code):
    def deck(islands, last="1 Talrand, Sky Summoner"):
        return read(f"{islands} Island{code}\n\n{last}{code}")

    assert deck(99) == Deck(commander=["Talrand, Sky Summoner"], main=["Island"] * 99)
    for doubtful in ((98,), (100,), (59,), (98, "2 Negate"), (99, "3 Negate\n1 Talrand")):
        with pytest.raises(seqtok.InvalidInputError, match=r"line 3: .* 'Commander' or"):
            deck(*doubtful)
    assert deck(98, "Commander\n1 Talrand").commander == ["Talrand"]
    assert deck(98, "Sideboard\n1 Talrand").sideboard == deck(80, "1 Talrand").sideboard


@pytest.mark.parametrize("text", [xml(98, "Urza"), "98 Island\nSideboard\n\n1 Opt\n\n1 Urza"])
def test_a_doubtful_commander_in_other_places(read, text):
    with pytest.raises(seqtok.InvalidInputError, match="'Urza' could be a commander"):
        read(text)


@pytest.mark.parametrize(
    "codes", [("XLN", "ZNR", "M20"), ("xln", "znr", "m20"), ("XLN:65", "", "PLST")]
)
def test_a_set_in_brackets_is_not_a_category(read, codes):
    deck = read("4 Opt [{}]\n56 Island [{}]\n\n2 Negate [{}]".format(*codes))
    assert deck == Deck(main=["Opt"] * 4 + ["Island"] * 56, sideboard=["Negate"] * 2)


def test_blank_lines_between_categories(read):
    assert len(read("4 Opt [Draw]\n56 Island [Land]\n\n2 Llanowar Elves [Elf]").main) == 62


def test_two_decks_in_one_file(read):
    with pytest.raises(seqtok.InvalidInputError, match="line 3: a second deck"):
        read("Deck\n60 Island\n" * 2)


def test_windows_1252_is_refused_in_names_only(read):
    assert read("// by Müller\r1 Opt\r\n1 Island\n".encode("cp1252")).main == ["Opt", "Island"]
    for text in ("1 Opt\n\n1 Lim-Dûl's Vault", xml(1, "Lim-Dûl's Vault")):
        with pytest.raises(seqtok.InvalidInputError, match=r"line 3: .* Save the file as UTF-8"):
            read(text.encode("cp1252"))


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress])
def test_a_damaged_second_stream(read, compress):
    stream = compress(b"20 Island\n")
    with pytest.raises(seqtok.InvalidInputError, match="corrupt"):
        read(stream + b"??" + stream[2:] + stream)


@pytest.mark.parametrize(
    "text", ["Deck\n30 Island\n// Spells\n1 Sol Rnig\n", "\n" + xml(99, "Sol Rnig")]
)
def test_an_unknown_card_is_reported_by_its_line(tmp_path, text):
    path, wanted = tmp_path / "deck.txt", "line 4: 'Sol Rnig' is not a known card"
    path.write_text(text)
    with pytest.raises(st.FileError, match=wanted):
        st.encode_file(tokenizer("magicbert"), path)
    assert wanted in str(st.check(tokenizer("magicbert"), [path]))
    command = ("encode", "magicbert", path, "--option", f"source={DATA / 'cards.txt'}", "-o")
    assert wanted in run(*command, tmp_path / "stopped").stderr
    assert run(*command, tmp_path / "skipped", "--skip-invalid").returncode == 0
    assert wanted in (tmp_path / "skipped" / "skipped.jsonl").read_text()


DECKS = [Deck(["Sol Ring"], ["Wastes"], ["Island", "Swamp"], ["Forest"]), Deck(main=["Plains"])]
NAMES = [["Sol Ring", "Island", "Swamp"], ["Plains"]]


@pytest.mark.parametrize("for_hf", BRIDGED)
def test_a_deck_is_its_commander_and_main_deck(for_hf):
    tok = tokenizer("magicbert").to_hf() if for_hf else tokenizer("magicbert")
    wanted = [tok.convert_tokens_to_ids(["[CLS]", *names, "[SEP]"]) for names in NAMES]
    assert tok(DECKS[0])["input_ids"] == tok.encode(DECKS[0]) == wanted[0]
    assert tok(DECKS)["input_ids"] == tok([NAMES[0], DECKS[1]])["input_ids"] == wanted
    assert tok.encode(DECKS) == tok.encode(NAMES)
    assert tok(*DECKS)["input_ids"] == tok(*NAMES)["input_ids"]
    assert tok.tokenize(DECKS[0]) == NAMES[0]


def test_decks_in_other_methods():
    tok = tokenizer("magicbert")
    assert tok.encode_flat(DECKS).ids.tolist() == tok.encode_flat(NAMES).ids.tolist()
    assert tok.convert_card_names_to_ids(DECKS[0]).tolist() == tok.convert_tokens_to_ids(NAMES[0])


def test_the_masking_collator_takes_decks():
    got, wanted = (st.MaskingCollator(tokenizer("magicbert"), 0.5, 0)(x) for x in (DECKS, NAMES))
    assert all(got[key].tolist() == wanted[key].tolist() for key in wanted)
