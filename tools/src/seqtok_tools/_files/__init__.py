"""Reads sequence files a block of records at a time, and encodes them."""
