# For TF-PWA; `charmtag convert` makes our model of it. The resonances are made up.
data:
  dat_order: [p, K, pip, pim, pi0]
decay:
  Xic:
    - [Delta, K1, {p_break: True, l_list: [0, 1]}]
    - [N, Kst, {p_break: True, l_list: [0, 1]}]
    - [L, a1, {p_break: True, l_list: [0, 1]}]
  Delta: [p, pip]
  K1: [[Kst, pim, {l_list: [0]}]]
  Kst: [K, pi0]
  N: [[Delta, pim, {l_list: [0]}]]
  L: [p, K]
  a1: [[V, pi0, {l_list: [0]}]]
  V: [pip, pim]
particle:
  $top:
    Xic: {J: 1/2, P: 1, mass: 2.4677}
  $finals:
    p: {J: 1/2, P: 1, mass: 0.938272}
    K: {J: 0, P: -1, mass: 0.493677}
    pip: {J: 0, P: -1, mass: 0.13957}
    pim: {J: 0, P: -1, mass: 0.13957}
    pi0: {J: 0, P: -1, mass: 0.134977}
  Delta: {J: 3/2, P: 1, mass: 1.232, width: 0.117}
  N: {J: 3/2, P: -1, mass: 1.52, width: 0.11}
  L: {J: 3/2, P: -1, mass: 1.519, width: 0.04}
  Kst: {J: 1, P: -1, mass: 0.8, width: 0.05}
  K1: {J: 1, P: 1, mass: 1.1, width: 0.12}
  V: {J: 1, P: -1, mass: 0.45, width: 0.15}
  a1: {J: 1, P: 1, mass: 0.75, width: 0.1}
constrains:
  decay: {fix_chain_idx: 0, fix_chain_val: 1.0}
