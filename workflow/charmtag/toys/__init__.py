"""Pseudo-experiments and their pulls."""
