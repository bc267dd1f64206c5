"""Toy e+e- events and a fast detector."""
