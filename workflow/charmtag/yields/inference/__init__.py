"""What follows from any fit of a spectrum: its table, limits, toys and sWeights."""
