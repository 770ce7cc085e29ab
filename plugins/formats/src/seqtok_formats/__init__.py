"""Add-ons on Biopython: two file formats, and three-letter codes."""
