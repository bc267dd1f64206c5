"""The model file, and the basis and coefficients that it defines."""
