"""A user's script for mypy. Each line that it must refuse ends in a comment that says so."""

from pathlib import Path
from typing import Any, assert_type

import torch
from Bio.Seq import Seq
from numpy.typing import NDArray

import seqtok
import seqtok_tools as st

tok = seqtok.get("esm2", model_max_length=None, invalid="unk")
seqs = ["MKT", "MK"]

ids = assert_type(tok.encode("MKT", truncation=True, max_length=4), list[int])
assert_type(tok.encode(Seq("MKT"), return_tensors="pt"), torch.Tensor)
assert_type(tok.decode(ids, skip_special_tokens=True), str)
assert_type(tok.decode([ids]), list[str])
batch = tok(seqs, padding=True, return_tensors="pt", device="cpu")
assert_type(batch.to("cpu").input_ids, torch.Tensor)
assert_type(tok.decode(batch.input_ids[0]), str)
assert_type(tok.batch_decode(batch.input_ids), list[str])
assert_type(tok.batch_decode(tok.encode_flat(seqs)), list[str])
assert_type(tok(seqs, padding="longest", return_tensors="np").input_ids, NDArray[Any])
assert_type(tok.convert_tokens_to_ids("M"), int)
assert_type(tok.convert_tokens_to_ids(tok.tokenize("MK")), list[int])
assert_type(tok.convert_ids_to_tokens(ids), list[str])
assert_type(tok.residue_mask(ids), list[bool])
tok.pad([tok(seq) for seq in seqs], return_tensors="pt")
st.windows(tok.to_hf(), seqs).run(lambda part: part.input_ids, pool=True)
st.align_labels(seqtok.get(Path("saved")), seqs, ["CCH", "EE"], classes="CEH", padding=True)

tok(seqs, paddding=True)  # refused
tok(seqs, max_length="5")  # refused
tok(seqs, padding="max")  # refused
tok(seqs, return_tensors="tf")  # refused
tok(Path("proteins.fasta"))  # refused
tok.encode(5)  # refused
tok.encode("MKT").upper()  # refused
tok.decode(ids).append("A")  # refused
tok.decode(ids, skip_specials=True)  # refused
tok.encode_flat(seqs, padding=True)  # refused
tok.prompt(seqs, truncaton=True)  # refused
tok.pad([{"input_ids": ids}], truncation=True)  # refused
tok(seqs).input_ids.shape  # refused  # noqa: B018
seqtok.get("esm2", padding_side="top")  # refused
st.windows("esm2", seqs)  # refused
st.align_labels(tok, seqs, ["CCH", "EE"], paddding=True)  # refused
st.variants(tok, "MKT", ["K2A"]).run(lambda part: part, method="marginal")  # refused
