"""Huoban objects, the names that they define and use, and their digests. Knows no disk."""
