"""Plots, tables and the summary."""
