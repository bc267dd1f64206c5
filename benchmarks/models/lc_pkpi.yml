# For TF-PWA; `charmtag convert` makes our model of it. All waves conserve parity: in an unpolarised
# decay the others would not interfere with them, and a fit could not find their common phase.
data:
  dat_order: [p, K, pi]
decay:
  Lc: [[Delta, K], [L, pi], [p, Kst]]
  Delta: [p, pi]
  L: [p, K]
  Kst: [K, pi]
particle:
  $top:
    Lc: {J: 1/2, P: 1, mass: 2.28646}
  $finals:
    p: {J: 1/2, P: 1, mass: 0.938272}
    K: {J: 0, P: -1, mass: 0.493677}
    pi: {J: 0, P: -1, mass: 0.13957}
  Delta: [D1232, D1600, D1700]
  L: [L1520, L1600, L1670, L1690, L1820]
  Kst: [K892, K1430]
  D1232: {J: 3/2, P: 1, mass: 1.232, width: 0.117}
  D1600: {J: 3/2, P: 1, mass: 1.57, width: 0.25}
  D1700: {J: 3/2, P: -1, mass: 1.69, width: 0.3}
  L1520: {J: 3/2, P: -1, mass: 1.519, width: 0.016}
  L1600: {J: 1/2, P: 1, mass: 1.6, width: 0.2}
  L1670: {J: 1/2, P: -1, mass: 1.674, width: 0.03}
  L1690: {J: 3/2, P: -1, mass: 1.69, width: 0.07}
  L1820: {J: 5/2, P: 1, mass: 1.82, width: 0.08}
  K892: {J: 1, P: -1, mass: 0.8955, width: 0.047}
  K1430: {J: 0, P: 1, mass: 1.3, width: 0.27}
constrains:
  decay: {fix_chain_idx: 0, fix_chain_val: 1.0}
