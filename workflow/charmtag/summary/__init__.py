"""Putting the results of all stages together, with their systematic uncertainties."""
