"""Choosing the amplitudes of a model."""
