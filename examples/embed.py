"""Embed each protein of a FASTA file, however long: python embed.py proteins.fasta out.npz"""

import sys

import numpy as np
from transformers import AutoModel

import seqtok
import seqtok_tools as st

fasta, out = sys.argv[1:]
model = AutoModel.from_pretrained("facebook/esm2_t6_8M_UR50D", add_pooling_layer=False).eval()

records = list(st.read(fasta))
windows = st.windows(seqtok.get("esm2"), records)
embeddings = windows.run(lambda batch: model(**batch).last_hidden_state, pool=True)

np.savez(out, ids=[record.id for record in records], embeddings=embeddings.numpy())
print(f"{len(embeddings)} proteins in {len(windows)} windows")
