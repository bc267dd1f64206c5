"""Drawing decays, and integrating over phase space."""
