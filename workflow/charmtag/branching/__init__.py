"""Efficiencies, branching fractions and limits."""
