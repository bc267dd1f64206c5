"""Systematic uncertainties: variations, the rules that combine them, and consistency checks."""
