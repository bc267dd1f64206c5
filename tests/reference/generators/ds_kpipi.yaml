# J. High Energy Phys. 08 (2022) 196, with the conventions of BESIII's generator.
decay: D_s+ -> K+ pi+ pi-
particles:
  D_s+: {mass: 1.9683}
  K+: {mass: 0.49368}
  pi+: {mass: 0.13957}
  pi-: {mass: 0.13957}
  eta': {mass: 0.95778}
barrier: {parent_radius: 0, normalised_at: pole}
resonances:
  rho: {jp: 1-, shape: gounaris_sakurai, mass: 0.77526, width: 0.1478}
  rho1450: {jp: 1-, shape: gounaris_sakurai, mass: 1.465, width: 0.4}
  f980:
    jp: 0+
    shape: flatte
    mass: 0.965
    channels:
      - {daughters: [pi+, pi-], coupling: 0.165}
      - {daughters: [K+, K+], coupling: 0.69465}
  f1370: {jp: 0+, mass: 1.35, width: 0.265}
  sigma: {jp: 0+, shape: bugg}
  Kst: {jp: 1-, mass: 0.89555, width: 0.0473}
  Kst1410: {jp: 1-, mass: 1.414, width: 0.232}
  K1430:
    jp: 0+
    shape: flatte
    mass: 1.432787726
    channels:
      - {daughters: [K+, pi-], coupling: 0.2990}
      - {daughters: ["eta'", K+], coupling: 0.0529}
reference: rho
amplitudes:
  rho: {chain: "D_s+{rho{pi+,pi-},K+}", magnitude: 1, phase: 0}
  rho1450: {chain: "D_s+{rho1450{pi+,pi-},K+}", magnitude: 2.463898984, phase: -3.47995752}
  f980: {chain: "D_s+{f980{pi+,pi-},K+}", magnitude: 0.7361782665, phase: -1.249864467}
  f1370: {chain: "D_s+{f1370{pi+,pi-},K+}", magnitude: 1.90216812, phase: -0.3067504308}
  sigma: {chain: "D_s+{sigma{pi+,pi-},K+}", magnitude: 2.140687169, phase: 0.9229242379}
  Kst: {chain: "D_s+{Kst{K+,pi-},pi+}", magnitude: 0.914684056, phase: -3.278567926}
  Kst1410: {chain: "D_s+{Kst1410{K+,pi-},pi+}", magnitude: 1.116206881, phase: -0.6346408622}
  K1430: {chain: "D_s+{K1430{K+,pi-},pi+}", magnitude: 1.483440555, phase: 1.762377475}
