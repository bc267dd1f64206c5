# EvtGen 2.2.3's D_DALITZ model of this decay. It divides each resonance's two terms by √2, and
# has the constant once.
decay: D+ -> K- pi+ pi+
formalism: zemach
particles:
  D+: {mass: 1.86965}
  K-: {mass: 0.493677}
  pi+: {mass: 0.13957061}
barrier: {radius: 1.5}
resonances:
  Kst: {jp: 1-, mass: 0.896, width: 0.0503}
  K1430: {jp: 0+, mass: 1.463, width: 0.164}
  K2: {jp: 2+, mass: 1.4324, width: 0.109}
  Kst1680: {jp: 1-, mass: 1.717, width: 0.323}
  kappa: {jp: 0+, mass: 0.809, width: 0.470}
reference: Kst
amplitudes:
  Kst: {chain: "D+{Kst{pi+,K-},pi+}", magnitude: 1, phase: 0}
  K1430: {chain: "D+{K1430{pi+,K-},pi+}", magnitude: 3.0, phase: -2.274164015}
  K2: {chain: "D+{K2{pi+,K-},pi+}", magnitude: 0.96, phase: 2.619739207}
  Kst1680: {chain: "D+{Kst1680{pi+,K-},pi+}", magnitude: 6.5, phase: 0.506145483}
  kappa: {chain: "D+{kappa{pi+,K-},pi+}", magnitude: 5.01, phase: 0.284488668}
  constant: {chains: {"D+{K-,pi+,pi+}": "1 / sqrt(2)"}, magnitude: 7.4, phase: 2.820452071}
