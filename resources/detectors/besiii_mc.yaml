# A fast imitation of BESIII (Nucl. Instrum. Meth. A 614, 345), for toy MC.
# Published: the acceptances, the field, 0.5% momentum resolution at 1 GeV, 6% in dE/dx,
# and 2.5% (barrel) and 5% (end cap) photon resolution at 1 GeV. All else is assumed, and
# was chosen so that efficiencies resemble those of the papers in docs/papers.md.
# Units: cm, ns, GeV, radians. docs/simulation.md gives the formulas.
format: 1
tracking:
  max_cos_theta: 0.93
  field: 1.0
  plateau: 0.925
  half_efficiency_pt: 0.072
  turn_on_width: 0.018
  decay_radius: 27
  production_radius: 17.5
  curvature_resolution: 0.003
  scattering_resolution: 0.004
  angle_resolution: 0.002
  angle_scattering: 0.002
  position_resolution: 0.03
  position_scattering: 0.007
  tail_share: 0.15
  tail_factor: 2.5
identification:
  dedx_resolution: 0.06
  tof_resolution: 0.09
  tof_radius: 84
  tof_efficiency: 0.93
  tail_share: 0.04
  tail_factor: 8
  muon_momentum: 0.5
  punch_through: 0.03
  muon_reach: 0.96
  muon_attenuation: 600
  hadron_reach: 0.2
  hadron_attenuation: 18
  iron_loss: 0.0115
  iron_thickness: 56
material:
  beam_pipe: {radius: 3.2, thickness: 0.004}
  inner_wall: {radius: 6.3, thickness: 0.006}
calorimeter:
  radius: 94
  barrel: [0, 0.83]
  end_cap: [0.85, 0.93]
  threshold: 0.02
  efficiency: 0.98
  turn_on_energy: 0.035
  stochastic_resolution: 0.025
  noise: 0.001
  end_cap_factor: 2.0
  leaking_share: 0.15
  leakage: 0.06
  angle_resolution: 0.007
  electron_loss: 0.05
  ionisation: 0.18
  interacting_share: 0.5
fake_showers:
  noise_per_event: 2.0
  noise_energy: 0.03
  noise_times: [-400, 1400]
  per_charged_hadron: 0.7
  per_neutral_hadron: 1.0
  hadron_energy: 0.07
  hadron_angle: 0.25
