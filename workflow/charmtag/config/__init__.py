"""The assembled configuration, checked as a whole and cut into each step's settings."""
