import gzip
import json
import os
import pty
import subprocess
import termios

import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser
from click.testing import CliRunner

import seqtok
from seqtok_tools._cli import main
from support import DATA, SEQTOK, esm_ids, fasta, run


def result(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_list_and_show():
    assert {"name": "glm2", "package": "seqtok-glm2"} in result("list")
    assert result("show", "esm2", "--option", "model_max_length=9")["model_max_length"] == 9
    assert result("show", "glm2", "--text", "A u") == {
        "normalized": "<+>at",
        "pieces": [["", 0, 0], ["A", 0, 1], ["u", 2, 3]],
        "tokens": ["<+>", "a", "t"],
        "ids": [33, 29, 30],
    }


def test_the_real_proteome_there_and_back(sample, tmp_path):
    source = sample("protein/proteome_HG003687.faa.gz")
    counts = result("encode", "esm2", source, "-o", tmp_path)
    assert [counts[key] for key in ("records", "residues", "unknown", "over_limit")] == [
        2100,
        680_484,
        0,
        28,
    ]
    with gzip.open(source, "rt") as file:
        wanted = [
            (title.split()[0], seq.removesuffix("*")) for title, seq in SimpleFastaParser(file)
        ]
    assert list(SimpleFastaParser(iter(run("decode", tmp_path).stdout.splitlines()))) == wanted


def test_standard_input_and_the_settled_kind(tmp_path):
    done = run("encode", "glm2", "-", "-o", tmp_path, input=fasta(["CAT", "MKLFPEQ"]))
    assert "standard input: doubtful records are read as protein" in done.stdout
    assert result("decode", tmp_path)[0] == {"id": "p0", "sequence": "CAT"}


def test_a_plugins_own_files(sample, tmp_path):
    assert result("encode", "glm2", sample("genome/NC_005816.gb"), "-o", tmp_path)["records"] == 1
    assert result("decode", tmp_path)[0]["sequence"].count("<->") == 3


def test_decks(tmp_path):
    (tmp_path / "mine.txt").write_text("2 island\nCommander\n1 Sol Ring\nSideboard\n1 Swamp\n")
    command = ["magicbert", "--option", f"source={DATA / 'cards.txt'}", tmp_path / "mine.txt"]
    assert result("check", *command)["changes"]["folded"]["count"] == 2
    result("encode", *command, "-o", tmp_path / "out")
    assert run("decode", tmp_path / "out").stdout == "// mine\n1 Sol Ring\n1 Island\n1 Island\n"


def test_check_says_what_encode_then_does(tmp_path):
    (tmp_path / "in").write_text(fasta(["MFKL", "MkJt*", "M0", "", "F" * 1100, "F<mask>9"]))
    done = run("check", "esm2", tmp_path / "in", "--json")
    report = json.loads(done.stdout)
    places = {
        change: (found["count"], [(p["record"], p["position"]) for p in found["first"]])
        for change, found in report["changes"].items()
        if found["count"]
    }
    assert done.returncode == 1
    assert places == {
        "folded": (2, [(2, 2), (2, 4)]),
        "dropped": (1, [(2, 5)]),
        "unknown": (1, [(2, 3)]),
        "refused": (2, [(3, 2), (6, 8)]),
    }
    assert [(row["from"], row["records"]) for row in report["lengths"]] == [
        (2, 1),
        (4, 2),
        (1024, 1),
    ]
    done = run(
        "encode", "esm2", tmp_path / "in", "-o", tmp_path / "out", "--skip-invalid", "--json"
    )
    counts = json.loads(done.stdout)
    assert [line.split(", ")[1] for line in done.stderr.splitlines()] == [
        "record 3 ('p2')",
        "record 6 ('p5')",
    ]
    assert all(report[key] == counts[key] for key in counts.keys() - {"folder"})
    assert (counts["residues"], counts["over_limit"]) == (1108, 1)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            ["esm2", "in"],
            1,
            "in, record 1 ('a'), position 3: '0' is not an amino acid. "
            "Remove it, or pass --option invalid=unk.",
        ),
        (["esm2", "absent"], 1, "absent"),
        (["hyenadna", "in"], 1, "--any-kind"),
        (["esm9", "in"], 2, "Did you mean"),
        (["esm2", "in", "--option", "colour=red"], 2, "colour"),
    ],
)
def test_a_failure_is_one_line(tmp_path, arguments, status, message):
    (tmp_path / "in").write_text(">a\nMF0\n")
    done = run("encode", *arguments, "-o", "out", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize("folder", ["kind=protein", "a column= b", "x overwrite=True y", "it's"])
def test_a_message_keeps_the_users_own_text(tmp_path, folder):
    (tmp_path / folder).mkdir()
    path, out = f"{folder}/a.csv", f"{folder}/out"
    (tmp_path / path).write_text("id,sequence\nk kind='dna' trim=True,MF0\nb,MF\n")
    record = f"{path}, record 1 (\"k kind='dna' trim=True\"), position 3"

    def error(*arguments):
        return run("encode", "esm2", *arguments, "-o", out, cwd=tmp_path).stderr

    assert f"{folder}/absent" in error(f"{folder}/absent")
    assert "'x column= y'" in error(path, "--column", "x column= y")
    for message in error(path), error(path, "--skip-invalid"):
        assert record in message
        assert "pass --option invalid=unk." in message
    assert f"{out} already holds a corpus. Pass --overwrite to" in error(path)


@pytest.mark.parametrize(
    ("advice", "respelt"),
    [
        ("Pass plugins=['three-letter'], or", "Pass --plugin three-letter, or"),
        ("Pass plugins=['a', 'b'].", "Pass --plugin a --plugin b."),
        ("Pass genetic_code=.", "Pass --option genetic_code=."),
        ("A gene's 3' end. Pass genetic_code=4", "A gene's 3' end. Pass --option genetic_code=4"),
        ("Pass kind='protein' or kind='dna'.", "Pass --option kind=protein or --option kind=dna."),
        ("Pass format='lines'.", "Pass --format lines."),
        ("Pass column= one of: 'format=', 'a b'.", "Pass --column one of: 'format=', 'a b'."),
        ("Keep it as kind=dna.fna or d/format= ", "Keep it as kind=dna.fna or d/format= "),
    ],
)
def test_advice_is_in_the_commands_spelling(register, advice, respelt):
    class Refusing:
        @seqtok.hookimpl
        def seqtok_spec(self):
            raise seqtok.OptionError(advice)

    done = CliRunner().invoke(main, ["show", register(Refusing())])
    assert done.stderr == f"Error: {respelt}\n"


def test_show_gives_a_corpuss_summary(tmp_path):
    (tmp_path / "in").write_text(fasta(["MFK", "MF"]))
    written = run("encode", "esm2", "in", "-o", "esmc", cwd=tmp_path).stdout
    assert run("show", tmp_path / "esmc").stdout.endswith(written)
    shown = result("show", "./esmc", cwd=tmp_path)
    assert (shown["tokenizer"], shown["records"], shown["residues"]) == ("esm2", 2, 5)
    assert result("show", "esmc", cwd=tmp_path)["name"] == "esmc"
    assert result("show", tmp_path / "esmc", "--text", "M")["ids"] == [0, 20, 2]
    assert result("show", DATA / "corpus-v1")["records"] == 2


def test_summaries_name_the_column_of_each_table(tmp_path):
    wanted = {"a/t.csv": "sequence", "b/t.csv": "protein", "u.csv": "seq"}
    for name, column in wanted.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"id,{column}\n1,MKTAYIAKQR\n")
    lines = "".join(f"{name}: the column {column!r} is read.\n" for name, column in wanted.items())
    encode = ["encode", "esm2", *wanted, "--overwrite", "-o"]
    for command in ["check", "esm2", *wanted], [*encode, "x.jsonl"], [*encode, "c"], ["show", "c"]:
        assert run(*command, cwd=tmp_path).stdout.startswith(lines)
        assert result(*command, cwd=tmp_path)["columns"] == wanted


def test_check_names_the_first_records_over_the_limit(tmp_path):
    (tmp_path / "in").write_text(fasta(["MF-K.", "F" * 1100]))
    shown = run("check", "esm2", "in", cwd=tmp_path).stdout
    assert "first over the limit\n  in, record 2 ('p1'): 1,102 tokens\n" in shown
    assert "gaps: 1\n" in shown
    assert "dots: 1\n" in shown


def test_add_ons(register, tmp_path):
    class Longer:
        @seqtok.hookimpl
        def seqtok_preprocessor(self, spec):
            return lambda texts: [text + "K" for text in texts]

    def invoke(*arguments):
        done = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
        return json.loads(done.stdout)

    plugins = ["--plugin", register(Longer(), "one"), "--plugin", register(Longer(), "two")]
    (tmp_path / "in").write_text(">a\nMF\n")
    assert invoke("show", "esm2", "--text", "M", *plugins)["ids"] == esm_ids("MKK")
    assert invoke("encode", "esm2", tmp_path / "in", "-o", tmp_path / "o", *plugins)["tokens"] == 6


def test_check_takes_add_ons(register, tmp_path):
    class Mending:
        @seqtok.hookimpl
        def seqtok_preprocessor(self, spec):
            return lambda texts: [text.replace("0", "O") for text in texts]

    (tmp_path / "in").write_text(">a\nMF0\n")
    command = ["check", "esm2", str(tmp_path / "in"), "--json", "--plugin", register(Mending())]
    assert json.loads(CliRunner().invoke(main, command).stdout)["residues"] == 3


def test_an_option_may_be_a_mapping(register):
    class Taking:
        @seqtok.hookimpl
        def seqtok_options(self, options):
            return {"codes": options["codes"]}

    arguments = ["--plugin", register(Taking()), "--option", 'codes={"chrM": 2}', "--json"]
    shown = CliRunner().invoke(main, ["show", "esm2", *arguments]).stdout
    assert json.loads(shown)["options"]["codes"] == {"chrM": 2}


def test_list_shows_add_ons_apart(monkeypatch):
    def providers(addons=False):
        return {"extra": ["lab"]} if addons else {"esm2": ["seqtok-esm"]}

    def listed(*arguments):
        return CliRunner().invoke(main, ["list", *arguments]).stdout

    monkeypatch.setattr(seqtok, "providers", providers)
    assert listed() == "esm2  seqtok-esm\n\nadd-ons, for --plugin\nextra  lab\n"
    assert json.loads(listed("--json")) == [{"name": "esm2", "package": "seqtok-esm"}]
    assert json.loads(listed("--json", "--addons")) == [{"name": "extra", "package": "lab"}]


def test_text_from_files_cannot_drive_the_terminal_or_forge_records(tmp_path):
    (tmp_path / "in.csv").write_text('id,sequence\n"a\x1b[2J\n>b",MF\n')
    run("encode", "esm2", tmp_path / "in.csv", "-o", tmp_path / "out")
    assert run("decode", tmp_path / "out").stdout == ">a\\x1b[2J\\n>b\nMF\n"


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "in").write_text(">a\nMF\n")
    master, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run(
        [SEQTOK, "encode", "esm2", tmp_path / "in", "-o", tmp_path / "out"],
        stderr=terminal,
        check=True,
    )
    os.close(terminal)
    assert b"0%|" in os.read(master, 1000)
    os.close(master)
