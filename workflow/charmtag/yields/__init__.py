"""Extended fits of mass spectra."""
