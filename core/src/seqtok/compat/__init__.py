"""Every difference between the supported versions of tokenizers and transformers.

A plugin that reads a pipeline or runs one uses these, and so works on each version.
"""

from ._pipelines import encode_batch, encode_batch_fast, load_pipeline, pipeline_text

__all__ = ["encode_batch", "encode_batch_fast", "load_pipeline", "pipeline_text"]
