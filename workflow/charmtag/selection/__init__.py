"""Named cuts, best candidates and cut-flows."""
