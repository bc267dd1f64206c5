"""The likelihood, its minimum, and the errors of what is computed from it."""
