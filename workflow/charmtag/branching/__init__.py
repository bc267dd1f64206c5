"""Efficiencies and branching fractions by the double-tag method."""
