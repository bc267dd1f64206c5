"""Amplitude models: evaluating them, generating decays from them, and fitting them to data."""
