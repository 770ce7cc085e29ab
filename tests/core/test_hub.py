"""Folders and hub ids in place of a name, against a mock of the hub."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
import tokenizers

import seqtok
from support import ESM2, ROOT, esm_ids, python, run

TOKEN = "hf_not_a_real_one"
AMPLIFY_CAT = "[3, 25, 7, 13, 4]"


@pytest.fixture
def hub(tmp_path):
    """Serves a saved gLM2 as every repository. ``statuses`` overrides the reply for a file.

    The revision 0123 has an AMPLIFY in its folder `inner`, for those who have the token.
    """
    seqtok.get("amplify").save_pretrained(tmp_path / "0123/inner")
    seqtok.get("glm2", kind="protein").save_pretrained(tmp_path / "served")
    statuses = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = tmp_path / self.path.partition("/resolve/")[2].replace("main/", "served/")
            status = statuses.get(path.name, 200 if path.is_file() else 404)
            token = self.headers.get("Authorization", "")
            if "/0123/" in self.path and token != f"Bearer {TOKEN}":
                status = 403
            body = path.read_bytes() if status == 200 else b""
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            if status in (200, 404):
                self.send_header("X-Repo-Commit", "0" * 40)
                self.send_header("ETag", hashlib.sha1(body).hexdigest())
            if status == 403:
                self.send_header("X-Error-Message", f"{token} is not allowed")
            if status == 404:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    environment = os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "cache")}
    code = """
import sys, time, traceback, seqtok
time.sleep = lambda seconds: None  # between the client's retries
try:
    print({}.encode("CAT"))
except seqtok.SourceError as error:
    traceback.print_exc(file=sys.stdout)
"""

    def load(call='seqtok.convert("lab/model")', **more):
        return python(code.format(call), env=environment | more)

    load.environment = environment
    yield statuses, load
    server.shutdown()


def test_a_model_with_no_vocabulary_of_its_own_fetches_it(hub, tmp_path):
    _, load = hub
    merges = [("A", "T"), ("G", "AT"), ("GAT", "T"), ("GATT", "A"), ("C", "A")]
    known = {0: "[UNK]", 5: "A", 6: "C", 7: "G", 8: "T", 9: "AT", 10: "GAT", 11: "GATT"}
    known |= {12: "CA", 260: "GATTA"}  # the ids by which DNABERT-2's vocabulary is known
    vocab = {known.get(i, f"[{i}]"): i for i in range(4096)}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges, unk_token="[UNK]"))
    (tmp_path / "served/tokenizer_config.json").unlink()
    backend.save(str(tmp_path / "served/tokenizer.json"))
    call = 'seqtok.get("dnabert-2")'
    assert "Pass source= the tokenizer.json of zhihan1996/" in load(call, HF_HUB_OFFLINE="1")
    assert load(call) == load(call, HF_HUB_OFFLINE="1") == "[6, 9]"


def test_a_failing_hub_is_not_a_missing_file(hub):
    statuses, load = hub
    statuses["tokenizer_config.json"] = 503
    assert "for its tokenizer_config.json the hub gave" in load()
    assert "for its tokenizer_config.json" in load(HF_HUB_OFFLINE="1")
    statuses.clear()
    assert load() == load(HF_HUB_OFFLINE="1") == "[33, 23, 5, 11]"
    statuses.update(dict.fromkeys(["tokenizer_config.json", "config.json"], 503))
    assert load() == "[33, 23, 5, 11]"  # from the cache, which knows what there is


def test_a_revision_a_subfolder_and_a_token(hub):
    _, load = hub
    place = 'revision="0123", subfolder="inner"'
    assert load('seqtok.get("lab/model")') == "[33, 23, 5, 11]"
    assert "pass token=" in load(f'seqtok.get("lab/model", {place})')
    refused = load(f'seqtok.get("lab/model", {place}, token="hf_" + "wrong")')
    assert ("at revision '0123'" in refused, "hf_wrong" in refused) == (True, False)
    for start in ('get("lab/model"', 'convert("lab/model"', 'get("amplify", source="lab/model"'):
        assert load(f'seqtok.{start}, {place}, token="{TOKEN}\\n")') == AMPLIFY_CAT
    assert load(f'seqtok.get("lab/model", {place})', HF_HUB_OFFLINE="1") == AMPLIFY_CAT


def test_a_command_takes_a_hub_id_and_keeps_no_token(hub, tmp_path):
    environment, out = hub[1].environment, tmp_path / "corpus"
    place = ["--option=revision=0123", "--option=subfolder=inner", f"--option=token={TOKEN}"]
    proteins = ROOT / "examples/proteins.fasta"
    commands = [("show",), ("check", proteins), ("encode", proteins, "-o", out)]
    for command, *arguments in commands:
        done = run(command, "lab/model", *arguments, *place, "--json", env=environment)
        assert (done.returncode, TOKEN in done.stdout + done.stderr) == (0, False), done.stderr
    assert json.loads((out / "manifest.json").read_text())["tokenizer"] == "amplify"
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in stored if TOKEN.encode() in path.read_bytes()] == []
    assert TOKEN not in run("show", "lab/model", "--option", TOKEN, env=environment).stderr


def test_a_saved_folder_in_place_of_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("saved", "esm2", "run/best"):
        seqtok.get("glm2", kind="protein").save_pretrained(folder)
    for given in ("saved", "./esm2", tmp_path / "esm2", "run/best"):
        assert seqtok.get(given, invalid="unk").encode("CAT0") == [33, 23, 5, 11, 3]
    assert seqtok.get("run", subfolder="best").name == "glm2"
    assert seqtok.get("esm2").encode("CAT") == esm_ids("CAT")  # a name comes first
    shown = run("show", "saved", "--option", "strand=-", "--text", "CAT", "--json")
    assert json.loads(shown.stdout)["ids"] == [34, 23, 5, 11]


def test_what_has_no_revision(tmp_path):
    seqtok.get("esm2").save_pretrained(tmp_path)
    for given in (tmp_path, "esm2"):
        with pytest.raises(seqtok.OptionError, match="revision"):
            seqtok.get(given, revision="main")
    with pytest.raises(seqtok.OptionError, match=r"^token must be an access token"):
        seqtok.get(tmp_path, token="two\nlines")


def test_a_misspelt_name_does_not_go_to_the_hub():
    with (
        mock.patch("huggingface_hub.hf_hub_download", side_effect=AssertionError),
        pytest.raises(seqtok.UnknownTokenizerError, match=r"'glm2'.*docs/tokenizers.md"),
    ):
        seqtok.get("glm")


def test_a_vocabulary_of_letters_needs_no_plugin():
    with mock.patch("seqtok._plugins.recognising.available", return_value=["text"]):
        tok = seqtok.get(ESM2)
    assert (tok.name, tok.spec.kind) == ("letters", "protein")
    assert tok.encode("mk<mask>") == [*esm_ids("MK")[:-1], 32, 2]
