"""A call that lacks an optional package names the extra that brings it."""

import pickle
import sys
from types import SimpleNamespace

import pytest

import seqtok
import seqtok_tools as st
from seqtok_tools._cli.workers import executor_for
from support import tokenizer

esm = tokenizer("esm2")
WITH_TORCH = {
    "one": lambda: esm("MK", return_tensors="pt"),
    "encode": lambda: esm.encode("MK", return_tensors="pt"),
    "batch": lambda: esm(["MK", "M"], padding=True, return_tensors="pt"),
    "device": lambda: esm(["MK", "M"], padding=True, return_tensors="pt", device="cpu"),
    "pad": lambda: esm.pad([{"label": 1, "input_ids": [0, 2]}], return_tensors="pt"),
    "masking": lambda: st.MaskingCollator(esm),
    "causal": lambda: st.CausalCollator(tokenizer("progen2")),
    "windows": lambda: st.windows(esm, ["MK"]),
    "variants": lambda: st.variants(esm, "MK", ["M1A"]),
}


def refusal(call):
    with pytest.raises(ImportError) as caught:
        call()
    assert isinstance(caught.value, seqtok.SeqtokError)
    return str(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.parametrize("call", WITH_TORCH.values(), ids=WITH_TORCH)
def test_without_torch(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert refusal(call).endswith('pip install "seqtok-core[torch]"')


def test_numpy_needs_no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    scan = st.variants(esm, "MK", ["M1A"], return_tensors="np")
    assert scan.masked_batch["input_ids"].tolist() == [[0, 32, 15, 2]]


@pytest.mark.parametrize(
    ("module", "problem"),
    [(None, "not installed"), (SimpleNamespace(__version__="4.9.2"), "4.48 or later, not 4.9.2")],
)
def test_without_a_transformers_that_will_do(module, problem, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", module)
    monkeypatch.delitem(sys.modules, "seqtok.hf", raising=False)
    message = refusal(esm.to_hf)
    assert problem in message
    assert message.endswith('pip install "seqtok-core[transformers]"')


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '"seqtok-tools[dask]"' in refusal(executor_for(1, "127.0.0.1:1").__enter__)


def test_a_broken_package_is_not_called_missing(tmp_path, monkeypatch):
    (tmp_path / "half_installed.py").write_text("import its_lost_part")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError, match="its_lost_part"):
        seqtok.require("half_installed", "This")
