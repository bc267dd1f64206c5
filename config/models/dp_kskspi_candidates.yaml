# The resonances tried in Section V of Phys. Rev. D 110, 092006. The f0(980) follows its Eqs. 18 and
# 19; the other masses and widths (near the PDG's) are assumed. Its K0*(1680) is taken as the K*(1680).
resonances:
  f0(980):
    jp: 0+
    shape: flatte
    mass: 0.965
    channels:
      - {daughters: [pi+, pi-], coupling: 0.110}
      - {daughters: [pi0, pi0], coupling: 0.055}
      - {daughters: [K+, K-], coupling: 0.347325}
      - {daughters: [K0, anti-K0], coupling: 0.347325}
  f0(1370): {jp: 0+, mass: 1.350, width: 0.350}
  a0(1450): {jp: 0+, mass: 1.439, width: 0.258}
  K2*(1430): {jp: 2+, mass: 1.4273, width: 0.100}
  K*(1680): {jp: 1-, mass: 1.718, width: 0.322}
amplitudes:
  f980: {chain: "D+{f0(980){K_S0,K_S0},pi+}"}
  f1370: {chain: "D+{f0(1370){K_S0,K_S0},pi+}"}
  a1450: {chain: "D+{a0(1450){K_S0,K_S0},pi+}"}
  K2_1430: {chain: "D+{K2*(1430){K_S0,pi+},K_S0}"}
  Kst1680: {chain: "D+{K*(1680){K_S0,pi+},K_S0}"}
