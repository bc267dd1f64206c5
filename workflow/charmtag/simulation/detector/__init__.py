"""The fast detector: from true particles to tracks and showers."""
