"""Pieces of records that fit a model, from either strand."""
