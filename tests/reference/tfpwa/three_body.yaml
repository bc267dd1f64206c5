decay: Lambda_c+ -> p+ K- pi+
formalism: helicity
particles:
  Lambda_c+: {mass: 2.28646, jp: 1/2+}
  p+: {mass: 0.938272, jp: 1/2+}
  K-: {mass: 0.493677, jp: 0-}
  pi+: {mass: 0.13957, jp: 0-}
barrier: {parent_radius: 3, radius: 3, daughter_masses: nominal}
resonances:
  L1520: {jp: 3/2-, mass: 1.519, width: 0.016}
  L1670: {jp: 1/2-, mass: 1.674, width: 0.03}
  L1820: {jp: 5/2+, mass: 1.82, width: 0.08}
  Delta: {jp: 3/2+, mass: 1.232, width: 0.117}
  Kst: {jp: 1-, mass: 0.8955, width: 0.047}
reference: L1520_P
amplitudes:
  L1520_P: {chain: "Lambda_c+[P]{L1520{p+,K-},pi+}", magnitude: 0.3, phase: 0}
  L1520_D: {chain: "Lambda_c+[D]{L1520{p+,K-},pi+}", magnitude: 0.2, phase: 1.1}
  L1670_S: {chain: "Lambda_c+[S]{L1670{p+,K-},pi+}", magnitude: 0.2, phase: -0.7}
  L1670_P: {chain: "Lambda_c+[P]{L1670{p+,K-},pi+}", magnitude: 0.3, phase: 2.4}
  L1820_D: {chain: "Lambda_c+[D]{L1820{p+,K-},pi+}", magnitude: 0.5, phase: 0.4}
  Delta_P: {chain: "Lambda_c+[P]{Delta{p+,pi+},K-}", magnitude: 1.0, phase: -2.0}
  Delta_D: {chain: "Lambda_c+[D]{Delta{p+,pi+},K-}", magnitude: 0.6, phase: 0.8}
  Kst_S: {chain: "Lambda_c+[S]{Kst{K-,pi+},p+}", magnitude: 0.4, phase: 1.7}
  Kst_P1: {chain: "Lambda_c+[P,1/2]{Kst{K-,pi+},p+}", magnitude: 0.3, phase: -1.2}
  Kst_P3: {chain: "Lambda_c+[P,3/2]{Kst{K-,pi+},p+}", magnitude: 0.3, phase: 2.9}
  Kst_D: {chain: "Lambda_c+[D]{Kst{K-,pi+},p+}", magnitude: 0.2, phase: -2.6}
