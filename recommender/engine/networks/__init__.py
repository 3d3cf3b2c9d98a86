"""Bayesian and Markov networks, after Wong and Butz.

Variables are the integers from 0, and so are each variable's states. Sections and equations are the paper's.
"""
