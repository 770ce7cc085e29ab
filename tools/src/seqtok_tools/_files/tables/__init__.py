"""Reads CSV, TSV and Parquet files that have a column of sequences."""
