"""Writes and reads corpora: folders of Arrow shards with a manifest."""
