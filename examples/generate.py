"""Train a small causal DNA model, and generate from it: python generate.py genome.gb corpus/"""

import sys

import torch
from torch.utils.data import DataLoader
from transformers import LlamaConfig, LlamaForCausalLM

import seqtok
import seqtok_tools as st

genome, out = sys.argv[1:]
tok = seqtok.get("hyenadna")
chunks = st.encode_corpus(tok, genome, out).chunks(128, reverse_complement=0.5, seed=0)
loader = DataLoader(chunks, batch_size=4, shuffle=True, collate_fn=st.CausalCollator(tok))

torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=len(tok),
    pad_token_id=tok.pad_token_id,
    eos_token_id=tok.stop_token_id,
    hidden_size=64,
    intermediate_size=128,
    num_hidden_layers=2,
    num_attention_heads=4,
)
model = LlamaForCausalLM(config)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)

for epoch in range(5):
    chunks.set_epoch(epoch)
    for batch in loader:
        loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    print(f"epoch {epoch}: loss {loss.item():.2f}")

prompts = tok.prompt(["ATG", "TATAAT"], return_tensors="pt", return_attention_mask=True)
generated = model.eval().generate(**prompts, max_new_tokens=30, do_sample=True, top_k=4)
print(*tok.batch_decode(generated, skip_special_tokens=True), sep="\n")
