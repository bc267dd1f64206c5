# EvtGen 2.2.3's D_DALITZ model of this decay.
decay: D_s+ -> K+ K- pi+
formalism: zemach
particles:
  D_s+: {mass: 1.96834}
  K+: {mass: 0.493677}
  K-: {mass: 0.493677}
  pi+: {mass: 0.13957061}
  pi0: {mass: 0.134977}
barrier: {radius: 1.5}
resonances:
  Kst: {jp: 1-, mass: 0.8944, width: 0.0455}
  K1430: {jp: 0+, mass: 1.414, width: 0.290}
  f980:
    jp: 0+
    shape: flatte
    mass: 0.965
    channels:
      - {daughters: [pi0, pi0], coupling: 0.164836}
      - {daughters: [K+, K-], coupling: 0.64}
  phi: {jp: 1-, mass: 1.019455, width: 0.00426}
  f1370: {jp: 0+, mass: 1.350, width: 0.265}
  f1710: {jp: 0+, mass: 1.724, width: 0.137}
reference: Kst
amplitudes:
  Kst: {chain: "D_s+{Kst{pi+,K-},K+}", magnitude: 1, phase: 0}
  K1430: {chain: "D_s+{K1430{pi+,K-},K+}", magnitude: 1.48, phase: 2.408554368}
  f980: {chain: "D_s+{f980{K-,K+},pi+}", magnitude: 5.07, phase: 2.722713633}
  phi: {chain: "D_s+{phi{K-,K+},pi+}", magnitude: 1.15, phase: -0.174532925}
  f1370: {chain: "D_s+{f1370{K-,K+},pi+}", magnitude: 1.28, phase: 0.925024504}
  f1710: {chain: "D_s+{f1710{K-,K+},pi+}", magnitude: 1.19, phase: 1.518436449}
