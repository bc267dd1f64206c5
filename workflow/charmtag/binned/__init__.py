"""Partial rates in bins of any variable."""
