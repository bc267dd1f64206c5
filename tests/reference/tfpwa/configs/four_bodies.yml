# Invented: identical pions, cascades with several waves, and other radii.
data:
  dat_order: [K, pi1, pi2, pim]
  identical_particles: [[pi1, pi2]]
  data: [data.dat]
  phsp: [phsp.dat]
decay:
  D0:
    - [Kst, rho, p_break: True]
    - [R_3pi, K, p_break: True]
    - [pi2, R_Kpipi, p_break: True]
  R_3pi: [rho, pi1]
  R_Kpipi: [[Kst, pim, barrier_factor_norm: True], [K, rho_b]]
  Kst: [K, pi1]
  rho: [pi2, pim]
  rho_b: [pi1, pim]
particle:
  $top:
    D0: {J: 0, P: -1, mass: 1.86484}
  $finals:
    K: {J: 0, P: -1, mass: 0.493677}
    pi1: {J: 0, P: -1, mass: 0.13957}
    pi2: {J: 0, P: -1, mass: 0.13957}
    pim: {J: 0, P: -1, mass: 0.13957}
  R_3pi: [a1, a2]
  R_Kpipi: [K1]
  a1: {J: 1, P: 1, mass: 1.23, width: 0.4, float: m}
  a2: {J: 2, P: 1, mass: 1.318, width: 0.107}
  K1: {J: 1, P: 1, mass: 1.3, width: 0.12}
  Kst: {J: 1, P: -1, mass: 0.8955, width: 0.047}
  rho: {J: 1, P: -1, mass: 0.775, width: 0.149, model: GS_rho}
  rho_b: {J: 1, P: -1, mass: 0.775, width: 0.149, model: GS_rho}
constrains:
  decay: {fix_chain_idx: 1, fix_chain_val: 1.0, decay_d: {D0: 5.0, a1: 1.7, K1: 1.7}}
