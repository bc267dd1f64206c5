# An assumed, simple model of the largest tag, so that its kaons and the background that it
# causes show the φ and the K*. The shares are about 41%, 46% and 13%.
format: 1
decay: D_s+ -> K- K+ pi+
resonances:
  phi: {jp: 1-, mass: 1.019461, width: 0.004249}
  K*bar0: {jp: 1-, mass: 0.89555, width: 0.0473}
  f0: {jp: 0+, shape: flatte, mass: 0.965, channels: [{daughters: [pi+, pi-], coupling: 0.165}, {daughters: [K+, K-], coupling: 0.695}]}
reference: Kst_K
amplitudes:
  Kst_K: {chain: "D_s+{K*bar0{K-,pi+},K+}", magnitude: 1.0, phase: 0.0}
  phi_pi: {chain: "D_s+{phi{K-,K+},pi+}", magnitude: 1.1, phase: 0.0}
  f0_pi: {chain: "D_s+{f0{K-,K+},pi+}", magnitude: 1.5, phase: 0.0}
