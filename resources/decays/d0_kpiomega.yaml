# An assumed model: the paper shows a K*(892) over a broad rest, and fits no amplitudes.
# The omega counts as spinless here; it gets its width and decays afterwards.
format: 1
decay: D0 -> K- pi+ omega
particles:
  omega: {mass: 0.78266, charge: 0}
resonances:
  K*bar0: {jp: 1-, mass: 0.89555, width: 0.0473}
  S: {jp: 0+, shape: flat}
reference: nonresonant
amplitudes:
  nonresonant: {chain: "D0{S{K-,pi+},omega}", magnitude: 1.0, phase: 0.0}
  Kst_omega: {chain: "D0{K*bar0{K-,pi+},omega}", magnitude: 0.35, phase: 0.0}
