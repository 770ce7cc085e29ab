import gzip
import json
import os
import pty
import subprocess
import termios

import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser

from support import DATA, SEQTOK, fasta, run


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
    assert "standard input: every record is read as protein" in done.stdout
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
        (["esm3", "in"], 2, "Did you mean"),
        (["esm2", "in", "--option", "colour=red"], 2, "colour"),
    ],
)
def test_a_failure_is_one_line(tmp_path, arguments, status, message):
    (tmp_path / "in").write_text(">a\nMF0\n")
    done = run("encode", *arguments, "-o", "out", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert message in done.stderr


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
