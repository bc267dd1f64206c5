# The model that is fitted. It is assumed, and much simpler than the real decay.
# Each resonance has one wave. All four conserve parity, since the waves that violate it would not
# interfere with these in an unpolarised Lambda_c. Fractions and phases are one of the fit's starts.
format: 1
decay: Lambda_c+ -> p+ K- pi+
formalism: helicity
barrier: {form: plain, parent_radius: 5.0, radius: 1.5}
resonances:
  K*: {jp: 1-, mass: 0.8955, width: 0.0473}
  K0*: {jp: 0+, mass: 1.425, width: 0.270}
  Delta: {jp: 3/2+, mass: 1.232, width: 0.117}
  Lambda*: {jp: 3/2-, mass: 1.519, width: 0.016}
labels: {Delta: '$\Delta^{++}$', K*: '$\bar{K}^{*0}$', K0*: '$\bar{K}_0^*(1430)^0$', Lambda*: '$\Lambda(1520)$'}
reference: Delta
amplitudes:
  Delta: {chain: "Lambda_c+[P]{Delta{p+,pi+},K-}", fraction: 0.38, phase: 0}
  Kst: {chain: "Lambda_c+[P,3/2]{K*{K-,pi+},p+}", fraction: 0.31, phase: 1.0}
  K0st: {chain: "Lambda_c+[S]{K0*{K-,pi+},p+}", fraction: 0.33, phase: -2.0}
  L1520: {chain: "Lambda_c+[D]{Lambda*{p+,K-},pi+}", fraction: 0.08, phase: 2.2}
