# What the toy data are generated with: Table 5 of Phys. Rev. D 110, 092006, with magnitudes
# derived from its fractions. The fit has its own copy, in config/models.
format: 1
decay: D+ -> K_S0 K_S0 pi+
barrier: {form: plain, parent_radius: 5.0, radius: 3.0}
resonances:
  K*+: {jp: 1-, mass: 0.89167, width: 0.0514}
  Kpi_S: {jp: 0+, shape: lass, mass: 1.441, width: 0.193, background_magnitude: 0.96, background_phase: 0.0017453, resonance_phase: -1.9146262, scattering_length: 0.113, effective_range: -33.8}
reference: Kst
amplitudes:
  Kst:
    chain: "D+{K*+{K_S0,pi+},K_S0}"
    magnitude: 1.0
    phase: 0.0
  KpiS:
    chain: "D+{Kpi_S{K_S0,pi+},K_S0}"
    magnitude: 0.2807
    phase: 1.4
