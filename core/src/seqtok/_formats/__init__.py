"""Files: other people's tokenizers, our saved folder, and the opener that all readers use."""
