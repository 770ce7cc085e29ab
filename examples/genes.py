"""Embed each gene of an annotated genome in its context: python genes.py genome.gb MODEL out.npz

MODEL is a gLM2 checkpoint, such as tattabio/gLM2_150M. transformers asks before it runs a
checkpoint's own code.
"""

import sys

import numpy as np
from transformers import AutoModel

import seqtok
import seqtok_tools as st
from seqtok_glm2 import read_contigs

genome, checkpoint, out = sys.argv[1:]
model, tok = AutoModel.from_pretrained(checkpoint).eval(), seqtok.get("glm2")

names, embeddings = [], []
for contig in read_contigs(genome):
    genes = [element for element in contig.elements if element.kind == "cds"]
    (rows,) = st.windows(tok, contig.text).run(lambda batch: model(**batch).last_hidden_state)
    embeddings.append(st.pool(rows, [gene.residues for gene in genes]).float().numpy())
    names += [gene.name for gene in genes]

np.savez(out, names=names, embeddings=np.concatenate(embeddings))
print(f"{len(names)} genes:", *names)
