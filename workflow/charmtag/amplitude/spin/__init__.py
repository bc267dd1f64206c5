"""Spin factors, and the amplitude of a whole chain."""
