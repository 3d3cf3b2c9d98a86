"""Readers of the public data sets, as they are distributed."""
