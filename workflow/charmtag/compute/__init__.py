"""Formulas traced into flat programs, and all that touches numba."""
