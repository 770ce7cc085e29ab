"""Subword vocabularies of residues, and vocabularies that a regular expression cuts text into."""
