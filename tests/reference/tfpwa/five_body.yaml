# The resonances are made up, so that every pole lies above its daughters' poles.
decay: Xi_c0 -> p+ K- pi+ pi- pi0
formalism: helicity
particles:
  Xi_c0: {mass: 2.4677, jp: 1/2+}
  p+: {mass: 0.938272, jp: 1/2+}
  K-: {mass: 0.493677, jp: 0-}
  pi+: {mass: 0.13957, jp: 0-}
  pi-: {mass: 0.13957, jp: 0-}
  pi0: {mass: 0.134977, jp: 0-}
barrier: {parent_radius: 3, radius: 3, daughter_masses: nominal}
resonances:
  Delta: {jp: 3/2+, mass: 1.232, width: 0.117}
  N: {jp: 3/2-, mass: 1.52, width: 0.11}
  Y: {jp: 1/2-, mass: 2.15, width: 0.2}
  V: {jp: 1-, mass: 0.45, width: 0.15}
  Kst: {jp: 1-, mass: 0.8, width: 0.05}
  K1: {jp: 1+, mass: 1.1, width: 0.12}
  T: {jp: 2+, mass: 0.75, width: 0.1}
  L: {jp: 3/2-, mass: 1.519, width: 0.04}
reference: a
amplitudes:
  a: {chain: "Xi_c0[S]{Delta{p+,pi+},K1[S]{Kst{K-,pi0},pi-}}", magnitude: 1, phase: 0}
  b: {chain: "Xi_c0[D,5/2]{Delta{p+,pi+},K1[D]{Kst{K-,pi0},pi-}}", magnitude: 1, phase: 1}
  c: {chain: "Xi_c0[P,3/2]{N[S]{Delta{p+,pi+},pi-},Kst{K-,pi0}}", magnitude: 1, phase: 2}
  d: {chain: "Xi_c0[P]{Y{N[D]{Delta{p+,pi-},pi+},K-},pi0}", magnitude: 1, phase: -1}
  e: {chain: "Xi_c0[P,3/2]{L{p+,K-},T{V{pi+,pi-},pi0}}", magnitude: 1, phase: -2}
