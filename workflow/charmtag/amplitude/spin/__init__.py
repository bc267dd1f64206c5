"""Waves, the three spin formalisms, and the amplitude of a whole chain."""
