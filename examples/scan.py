"""Score every substitution in a file's first protein: python scan.py proteins.fasta map.png"""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.colors import CenteredNorm
from transformers import AutoModelForMaskedLM

import seqtok
import seqtok_tools as st

fasta, out = sys.argv[1:]
model = AutoModelForMaskedLM.from_pretrained("facebook/esm2_t6_8M_UR50D").eval()
protein = next(st.read(fasta))

scan = st.variants(seqtok.get("esm2"), protein, st.saturation(protein))
scores = pd.Series(scan.run(lambda batch: model(**batch).logits).numpy(), scan.names)
print(f"{len(scan)} variants, of which the worst is {scores.idxmin()}")

table = pd.Series(scan.names).str.extract(r"(?P<position>\d+)(?P<new>\D)").astype({"position": int})
grid = table.assign(score=scores.values).pivot(index="new", columns="position", values="score")
figure, axes = plt.subplots(figsize=(12, 4), layout="constrained")
image = axes.pcolormesh(grid.columns, grid.index, grid, cmap="RdBu", norm=CenteredNorm())
axes.set(xlabel="position", ylabel="new residue")
figure.colorbar(image, label="log p(variant) - log p(wild type)")
figure.savefig(out)
