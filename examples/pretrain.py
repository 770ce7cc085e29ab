"""Pre-train a small masked model on packed batches: python pretrain.py corpus/

Make the corpus with `seqtok encode esm2 proteins.fasta -o corpus`.
"""

import sys

import torch
from torch.utils.data import DataLoader
from transformers import EsmConfig, EsmForMaskedLM

import seqtok_tools as st

MAX_LENGTH = 512

corpus = st.Corpus(sys.argv[1])
tok = corpus.tokenizer
train, valid = corpus.split(0.25, seed=0)

torch.manual_seed(0)
config = EsmConfig(
    vocab_size=len(tok),
    pad_token_id=tok.pad_token_id,
    position_embedding_type="rotary",
    hidden_size=64,
    intermediate_size=128,
    num_hidden_layers=2,
    num_attention_heads=4,
)
model = EsmForMaskedLM(config)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)


def loader(rows, **masking):
    lengths = rows.lengths.clip(max=MAX_LENGTH)
    sampler = st.length_batches(lengths, max_tokens=2048, packed=True)
    collator = st.MaskingCollator(tok, seed=0, max_length=MAX_LENGTH, packed=True, **masking)
    return DataLoader(rows, batch_sampler=sampler, collate_fn=collator)


training, validation = loader(train), loader(valid, fixed=True)
for epoch in range(5):
    training.batch_sampler.set_epoch(epoch)
    model.train()
    for batch in training:
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.eval()
    with torch.no_grad():
        losses = torch.stack([model(**batch).loss for batch in validation])
    print(f"epoch {epoch}: validation loss {losses.mean():.2f}")
