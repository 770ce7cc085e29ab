"""AgroNT, which is the first Nucleotide Transformer's tokenizer with a longer limit."""

from __future__ import annotations

import seqtok


@seqtok.hookimpl
def seqtok_spec() -> seqtok.Spec:
    return seqtok.get("nt-v1").spec.replace(name="agro-nt", max_length=1024)
