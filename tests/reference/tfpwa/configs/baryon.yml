# Invented: Lambda_c+ -> Lambda pi+ pi0, with the Lambda as a daughter, and isospin ties.
data:
  dat_order: [L, pip, pi0]
  data: [data.dat]
  phsp: [phsp.dat]
decay:
  Lc:
    - [L, rho, p_break: True]
    - [Sigp, pi0, p_break: True]
    - [pip, Sig0, p_break: True]
  rho: [pip, pi0]
  Sigp: [L, pip]
  Sig0: [pi0, L]
particle:
  $top:
    Lc: {J: 1/2, P: 1, mass: 2.28646}
  $finals:
    L: {J: 0.5, P: 1, mass: 1.115683}
    pip: {J: 0, P: -1, mass: 0.13957}
    pi0: {J: 0, P: -1, mass: 0.134977}
  Sigp: [S1385p, S1750p]
  Sig0: [S1385z]
  rho: {J: 1, P: -1, mass: 0.775, width: 0.149, model: GS_rho}
  S1385p: {J: 3/2, P: 1, mass: 1.383, width: 0.05, float: m}
  S1385z: {J: 3/2, P: 1, mass: 1.383, width: 0.05, float: m}
  S1750p: {J: 1/2, P: -1, mass: 1.75, width: 0.15}
constrains:
  decay: {fix_chain_idx: 0, fix_chain_val: 1.0}
  var_equal:
    - [S1385p_mass, S1385z_mass]
    - [Lc->S1385p.pi0_g_ls_1r, Lc->pip.S1385z_g_ls_1r]
    - [Lc->S1385p.pi0_g_ls_1i, Lc->pip.S1385z_g_ls_1i]
