"""Particles, decays and kinematics."""
