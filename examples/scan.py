"""Score every substitution in a file's first protein: python scan.py proteins.fasta map.png"""

import sys

import matplotlib.pyplot as plt
import torch
from matplotlib.colors import CenteredNorm
from transformers import AutoModelForMaskedLM

import seqtok
import seqtok_tools as st

AMINO_ACIDS = "GAVLIMFWYCPSTNQDEKRH"

fasta, out = sys.argv[1:]
model = AutoModelForMaskedLM.from_pretrained("facebook/esm2_t6_8M_UR50D").eval()
protein = next(st.read(fasta)).sequence.removesuffix("*")

names = [f"{old}{number}{new}" for new in AMINO_ACIDS for number, old in enumerate(protein, 1)]
scan = st.variants(seqtok.get("esm2"), protein, names)
with torch.no_grad():
    scores = scan.score([model(**part).logits for part in scan.masked_batches(16)])
print(f"{len(scan)} variants, of which the worst is {names[scores.argmin()]}")

figure, axes = plt.subplots(figsize=(12, 4), layout="constrained")
edges = (0.5, len(protein) + 0.5, 19.5, -0.5)
image = axes.imshow(scores.reshape(20, -1), "RdBu", CenteredNorm(), aspect="auto", extent=edges)
axes.set(xlabel="position", ylabel="new residue", yticks=range(20), yticklabels=AMINO_ACIDS)
figure.colorbar(image, label="log p(variant) - log p(wild type)")
figure.savefig(out)
