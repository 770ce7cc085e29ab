"""Fine-tune ESM-2 to label each residue: python finetune.py hydropathy.csv out/

The table has a `sequence` column, and a `labels` column with a letter for each residue. Those of
hydropathy.csv are computed: H where the mean Kyte-Doolittle value of seven residues is positive.
"""

import sys
from functools import partial

import pandas as pd
from transformers import AutoModelForTokenClassification, Trainer, TrainingArguments

import seqtok
import seqtok_tools as st

CLASSES = "PH"

path, out = sys.argv[1:]
table, tok = pd.read_csv(path, dtype=str), seqtok.get("esm2")
model = AutoModelForTokenClassification.from_pretrained(
    "facebook/esm2_t6_8M_UR50D", id2label=dict(enumerate(CLASSES))
)

windows = st.windows(tok, table.sequence, size=128, labels=table.labels, classes=CLASSES)
arguments = TrainingArguments(out, learning_rate=3e-4, num_train_epochs=4, save_strategy="no")
trainer = Trainer(model, arguments, partial(tok.pad, return_tensors="pt"), windows)

before = trainer.evaluate(windows)["eval_loss"]
trainer.train()
print(f"loss on the training data: {before:.2f} -> {trainer.evaluate(windows)['eval_loss']:.2f}")
trainer.save_model()
tok.save_pretrained(out)
