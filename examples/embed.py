"""Embed each protein of a FASTA file, however long: python embed.py proteins.fasta out.npz"""

import sys

import numpy as np
import torch
from transformers import AutoModel

import seqtok
import seqtok_tools as st

fasta, out = sys.argv[1:]
model = AutoModel.from_pretrained("facebook/esm2_t6_8M_UR50D", add_pooling_layer=False).eval()
tok = seqtok.get("esm2")

ids, embeddings = [], []
with torch.no_grad():
    for record in st.read(fasta):
        windows = st.windows(tok, record.sequence)
        (residues,) = windows.stitch(
            [model(**part).last_hidden_state for part in windows.batches(4)]
        )
        ids.append(record.id)
        embeddings.append(residues.mean(0).numpy())
        print(f"{record.id!r}: {len(residues)} residues in {len(windows)} windows")
np.savez(out, ids=ids, embeddings=embeddings)
