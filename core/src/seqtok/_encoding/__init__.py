"""From text to ids and back: the input rules, the table that holds them, and encoders."""
