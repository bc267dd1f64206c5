"""One model of components for any spectrum, and its fit. It works on plain arrays."""
