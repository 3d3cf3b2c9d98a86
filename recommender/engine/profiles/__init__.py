"""Taste profiles: a network for each listener over song features, context and relevance (Wong and Butz)."""
