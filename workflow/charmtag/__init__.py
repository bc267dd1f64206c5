"""Tagged charm analyses, from events to branching fractions."""
