"""Results as rounded tables."""
