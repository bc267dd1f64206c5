"""YAML with includes and overlays, and the base of every schema."""
