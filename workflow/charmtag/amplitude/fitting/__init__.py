"""The likelihood, its minimum, and all that is quoted from it."""
