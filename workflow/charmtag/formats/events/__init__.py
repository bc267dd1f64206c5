"""Layouts: where a file keeps the momenta of a decay."""
