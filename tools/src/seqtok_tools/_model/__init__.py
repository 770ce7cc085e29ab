"""Position arithmetic around a model, worked out from a tokenizer's `Spec` alone."""
