"""Panels that are saved alone, as pictures and as numbers."""
