"""Train for a few steps on a corpus from `seqtok encode esm2`: python train.py corpus/"""

import sys
from itertools import islice

import torch
from transformers import AutoModelForMaskedLM

import seqtok_tools as st

MAX_LENGTH = 256

corpus = st.Corpus(sys.argv[1])
model = AutoModelForMaskedLM.from_pretrained("facebook/esm2_t6_8M_UR50D").train()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

sampler = st.length_batches(corpus.lengths.clip(max=MAX_LENGTH), max_tokens=2048, seed=0)
collator = st.MaskingCollator(corpus.tokenizer, seed=0, max_length=MAX_LENGTH)
loader = torch.utils.data.DataLoader(corpus, batch_sampler=sampler, collate_fn=collator)

for epoch in range(2):
    sampler.set_epoch(epoch)
    for batch in islice(loader, 3):
        loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"epoch {epoch}: loss {loss.item():.2f}")
