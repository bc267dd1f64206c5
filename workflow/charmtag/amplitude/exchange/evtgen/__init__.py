"""Writing a decay model for EvtGen."""
