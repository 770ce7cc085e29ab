"""File readers, corpora, and the position arithmetic around a model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._corpus.chunks.dataset import Chunks
    from ._corpus.job import encode_corpus
    from ._corpus.layout import CorpusError
    from ._corpus.reader import Corpus
    from ._corpus.records import Part
    from ._files.block import FileError, Record
    from ._files.check import check
    from ._files.encode import encode_file
    from ._files.formats import read
    from ._hooks import Format
    from ._model.batches import length_batches
    from ._model.causal import CausalCollator
    from ._model.labels import align_labels
    from ._model.masking import MaskingCollator
    from ._model.residues import mean_pool, per_residue, pool
    from ._model.windows import Windows, windows
    from ._variants.named import saturation, variants
    from ._variants.scan import Variants
    from ._variants.vcf import vcf_variants

__all__ = [
    "CausalCollator",
    "Chunks",
    "Corpus",
    "CorpusError",
    "FileError",
    "Format",
    "MaskingCollator",
    "Part",
    "Record",
    "Variants",
    "Windows",
    "align_labels",
    "check",
    "encode_corpus",
    "encode_file",
    "length_batches",
    "mean_pool",
    "per_residue",
    "pool",
    "read",
    "saturation",
    "variants",
    "vcf_variants",
    "windows",
]
_HOMES = {
    "_corpus.chunks.dataset": ["Chunks"],
    "_corpus.job": ["encode_corpus"],
    "_corpus.layout": ["CorpusError"],
    "_corpus.reader": ["Corpus"],
    "_corpus.records": ["Part"],
    "_files.block": ["FileError", "Record"],
    "_files.check": ["check"],
    "_files.encode": ["encode_file"],
    "_files.formats": ["read"],
    "_hooks": ["Format"],
    "_model.batches": ["length_batches"],
    "_model.causal": ["CausalCollator"],
    "_model.labels": ["align_labels"],
    "_model.masking": ["MaskingCollator"],
    "_model.residues": ["mean_pool", "per_residue", "pool"],
    "_model.windows": ["Windows", "windows"],
    "_variants.named": ["saturation", "variants"],
    "_variants.scan": ["Variants"],
    "_variants.vcf": ["vcf_variants"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import on first use, so that the quick commands load neither NumPy nor Arrow."""
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f".{module}", __name__), name)
                return globals()[name]
        raise AttributeError(f"module 'seqtok_tools' has no attribute {name!r}")
