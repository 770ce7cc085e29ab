"""Nucleotide Transformer, DNABERT, HyenaDNA, Caduceus, Evo, RNA-FM, RiNALMo and CaLM."""
