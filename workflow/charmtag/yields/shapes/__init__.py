"""The shapes of signals and backgrounds in a spectrum."""
