"""Results that follow from other results: formulas, and fits of form factors."""
