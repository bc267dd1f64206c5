# Section IV.7 of Phys. Rev. D 103, 092006 names the resonances that it tried, but not their chains.
# These chains, their signs, and the masses and widths (near the PDG's) are assumed. A K1 would
# have to decay to K- pi+ pi+ or KS pi+ pi+ here, so its chains serve only as null tests.
resonances:
  eta(1295): {jp: 0-, mass: 1.294, width: 0.055}
  eta(1405): {jp: 0-, mass: 1.4088, width: 0.0501}
  f1(1420): {jp: 1+, mass: 1.4263, width: 0.0545}
  f1(1510): {jp: 1+, mass: 1.518, width: 0.073}
  phi(1680): {jp: 1-, mass: 1.680, width: 0.150}
  K*(1410): {jp: 1-, mass: 1.414, width: 0.232}
  K0*(1430): {jp: 0+, mass: 1.425, width: 0.270}
  K1(1270): {jp: 1+, mass: 1.253, width: 0.090}
  K1(1400): {jp: 1+, mass: 1.403, width: 0.174}
  S: {jp: 0+, shape: flat}
amplitudes:
  eta1295_a0pi: {chain: "D_s+{eta(1295){a0{K_S0,K-},pi+},pi+}"}
  eta1405_a0pi: {chain: "D_s+{eta(1405){a0{K_S0,K-},pi+},pi+}"}
  eta1405_KstK:
    chains:
      "D_s+{eta(1405){K*bar0{K-,pi+},K_S0},pi+}": 1
      "D_s+{eta(1405){K*+{K_S0,pi+},K-},pi+}": 1
  f1285_KstK:
    chains:
      "D_s+{f1(1285)[S]{K*bar0{K-,pi+},K_S0},pi+}": 1
      "D_s+{f1(1285)[S]{K*+{K_S0,pi+},K-},pi+}": 1
  f1420_a0pi: {chain: "D_s+{f1(1420){a0{K_S0,K-},pi+},pi+}"}
  f1420_KstK:
    chains:
      "D_s+{f1(1420)[S]{K*bar0{K-,pi+},K_S0},pi+}": 1
      "D_s+{f1(1420)[S]{K*+{K_S0,pi+},K-},pi+}": 1
  f1510_KstK:
    chains:
      "D_s+{f1(1510)[S]{K*bar0{K-,pi+},K_S0},pi+}": 1
      "D_s+{f1(1510)[S]{K*+{K_S0,pi+},K-},pi+}": 1
  phi1680_KstK:
    chains:
      "D_s+{phi(1680){K*bar0{K-,pi+},K_S0},pi+}": 1
      "D_s+{phi(1680){K*+{K_S0,pi+},K-},pi+}": 1
  Kst1410_Kst0: {chain: "D_s+[S]{K*(1410){K_S0,pi+},K*bar0{K-,pi+}}"}
  Kstp_Kst1410: {chain: "D_s+[S]{K*+{K_S0,pi+},K*(1410){K-,pi+}}"}
  K1430_Kst0: {chain: "D_s+{K0*(1430){K_S0,pi+},K*bar0{K-,pi+}}"}
  Kstp_K1430: {chain: "D_s+{K*+{K_S0,pi+},K0*(1430){K-,pi+}}"}
  K1270_Kstpi: {chain: "D_s+{K1(1270)[S]{K*bar0{K-,pi+},pi+},K_S0}"}
  K1400_Kstpi: {chain: "D_s+{K1(1400)[S]{K*bar0{K-,pi+},pi+},K_S0}"}
  nonresonant: {chain: "D_s+{S{K_S0,pi+},S{K-,pi+}}"}
