"""Fits that a config names itself, of one spectrum or of several categories at once."""
