"""Isobar models in the covariant tensor formalism: evaluate, generate and fit."""
