"""Lineshapes."""
