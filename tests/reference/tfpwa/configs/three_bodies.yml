# Invented: every lineshape that charmtag reads, and a pole below its threshold.
data:
  dat_order: [Kp, pip, Km]
  data: [data.dat]
  phsp: [phsp.dat]
decay:
  Ds: [[R_KK, pip, p_break: True], [Kp, R_Kpi, p_break: True]]
  R_KK: [Kp, Km]
  R_Kpi: [Km, pip]
particle:
  $top:
    Ds: {J: 0, P: -1, mass: 1.96835}
  $finals:
    Km: {J: 0, P: -1, mass: 0.493677}
    Kp: {J: 0, P: -1, mass: 0.493677}
    pip: {J: 0, P: -1, mass: 0.13957}
  $include: resonances.yml
  R_KK: [phi, f980, rho, NR_KK, f2]
  R_Kpi: [Kst, K1430, NR_Kpi]
  Kst: {float: mg, m_min: 0.85, m_max: 0.95}
constrains:
  decay: {fix_chain_idx: 0, fix_chain_val: 1.0}
