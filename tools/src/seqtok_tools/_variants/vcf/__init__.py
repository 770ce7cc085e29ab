"""`vcf_variants`: a scan of the variants in a VCF, each in its window of a reference."""

from __future__ import annotations

from numbers import Integral
from os import PathLike
from typing import Any, Literal

from seqtok import OptionError

from ..._model.running import Batcher
from ..._tokenizers import AnyTokenizer, as_tokenizer
from ..scan import Variants
from .edits import VcfEdits


def vcf_variants(
    tok: AnyTokenizer,
    vcf: str | PathLike[str],
    reference: str | PathLike[str],
    flank: int = 256,
    *,
    strand: Literal["+", "-"] = "+",
    skip_invalid: bool = False,
    return_tensors: Literal["pt", "np"] = "pt",
    device: Any = None,
) -> Variants:
    """Each ALT allele of a VCF as a mutant and a wild-type window of the same length.

    vcf: A VCF, plain or compressed, or a BCF. It needs no index and no order.
    reference: A plain or bgzipped FASTA. Nothing is written beside it.
    flank: The bases on each side of the longer allele, or as many as the contig has.
    strand: ``"-"`` gives the reverse complements of both windows.
    skip_invalid: List the variants that cannot be used in ``skipped``, and go on.
    return_tensors: ``"pt"`` or ``"np"``.
    device: Where the batches' tensors are put.
    """
    tok = as_tokenizer(tok)
    if tok.spec.kind not in ("dna", "rna", "mixed"):
        raise OptionError(
            f"vcf_variants needs a tokenizer of DNA or RNA, and {tok.spec.name} reads "
            f"{tok.spec.kind} input."
        )
    if isinstance(flank, bool) or not isinstance(flank, Integral) or flank < 0:
        raise OptionError(f"flank must be a number of bases, 0 or more, and not {flank!r}.")
    if strand not in ("+", "-"):
        raise OptionError(f"strand must be '+' or '-', and not {strand!r}.")
    batcher = Batcher(tok.for_file_of("dna") or tok, return_tensors, device)
    return Variants(batcher, VcfEdits(batcher, vcf, reference, int(flank), strand, skip_invalid))
