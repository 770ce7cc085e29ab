"""Loading and saving never change ids unnoticed."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tokenizers
from transformers import AutoTokenizer

import seqtok
from support import BERT, python, run, tokenizer


@pytest.fixture
def hub(tmp_path):
    """Serves a saved gLM2 as every repository. ``statuses`` overrides the reply for a file."""
    seqtok.get("glm2", kind="protein").save_pretrained(tmp_path / "served")
    statuses = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = tmp_path / "served" / self.path.rpartition("/")[2]
            status = statuses.get(path.name, 200 if path.is_file() else 404)
            body = path.read_bytes() if status == 200 else b""
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            if status in (200, 404):
                self.send_header("X-Repo-Commit", "0" * 40)
                self.send_header("ETag", hashlib.sha1(body).hexdigest())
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
import time, seqtok
time.sleep = lambda seconds: None  # between the client's retries
try:
    print({}.encode("CAT"))
except seqtok.SourceError as error:
    print(error)
"""

    def load(call='seqtok.convert("lab/model")', **more):
        return python(code.format(call), env=environment | more)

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


def saved_with(folder, model, drop=(), **settings):
    AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    path = folder / "tokenizer_config.json"
    config = {key: value for key, value in json.loads(path.read_text()).items() if key not in drop}
    path.write_text(json.dumps(config | settings))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (BERT, {"do_lower_case": False}),
        (BERT, {"strip_accents": False, "tokenize_chinese_chars": False}),
        (BERT, {"added_tokens_decoder": {"30522": {"content": "ello", "special": False}}}),
        ("openai-community/gpt2", {"add_prefix_space": True}),
        ("FacebookAI/roberta-base", {"add_prefix_space": True}),
    ],
)
def test_the_configuration_overrides_the_file(tmp_path, model, settings):
    saved_with(tmp_path, model, **settings)
    text, theirs = "Hello café 東京", AutoTokenizer.from_pretrained(tmp_path)
    assert theirs.encode(text) != AutoTokenizer.from_pretrained(model).encode(text)
    assert seqtok.convert(tmp_path).encode(text) == theirs.encode(text)


def test_the_old_name_of_the_limit(tmp_path):
    saved_with(tmp_path, BERT, drop=["model_max_length"], max_len=77)
    assert AutoTokenizer.from_pretrained(tmp_path).model_max_length == 77
    assert seqtok.convert(tmp_path).model_max_length == 77


@pytest.mark.parametrize("bridged", [False, True])
def test_no_stale_file_changes_the_ids_of_a_saved_tokenizer(tmp_path, bridged):
    (tmp_path / "special_tokens_map.json").write_text('{"pad_token": "<pad>"}')
    (tmp_path / "added_tokens.json").write_text('{"MK": 30}')
    (tmp_path / "vocab.txt").write_text("[PAD]\n")
    (tmp_path / "notes.txt").write_text("mine")
    tok = tokenizer("protbert")
    (tok.to_hf() if bridged else tok).save_pretrained(tmp_path)
    for loaded in (AutoTokenizer.from_pretrained(tmp_path), seqtok.convert(tmp_path)):
        assert loaded(["MK", ""], padding=True)["input_ids"] == [[2, 21, 12, 3], [2, 3, 0, 0]]
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"notes.txt", "tokenizer.json", "tokenizer_config.json"}


@pytest.mark.parametrize("name", ["tokenizer_config.json", "special_tokens_map.json", "vocab.txt"])
def test_training_replaces_a_file_only_when_told_to(tmp_path, name):
    (tmp_path / "text").write_text("one small model\n")
    (tmp_path / name).write_text("mine")
    command = ["train", tmp_path / "text", "-o", tmp_path, "--recipe", "bpe"]
    assert "--overwrite" in run(*command).stderr
    assert (tmp_path / name).read_text() == "mine"
    assert run(*command, "--overwrite").returncode == 0
    assert not (tmp_path / "vocab.txt").exists()
