"""From the ids of each input to what a model takes: truncation, templates, padding and types."""
