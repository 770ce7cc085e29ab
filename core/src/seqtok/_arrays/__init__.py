"""Rows of different lengths, and batches of strings, each held in one array."""
