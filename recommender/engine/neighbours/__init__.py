"""Collaborative filtering with context, after Pagare, Naser, Pingale and Wathap."""
