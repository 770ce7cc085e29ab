"""Variants: their names, the rows that they make of a sequence, and their scores."""
