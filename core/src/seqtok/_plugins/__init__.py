"""The hooks, the registry, and how plugins make a tokenizer. Start reading here."""
