"""Numbers with errors, and their blinding."""
