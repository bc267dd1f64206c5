# The amplitudes of Appendix B of Phys. Rev. D 104, 032011. S, P, V and A are non-resonant systems.
# The paper gives no masses for these resonances and no signs beyond its Table 17. So the masses
# and widths (near the PDG's) and the other signs are assumed.
resonances:
  K0*(1430): {jp: 0+, mass: 1.425, width: 0.270}
  phi(1680): {jp: 1-, mass: 1.680, width: 0.150}
  eta(1295): {jp: 0-, mass: 1.294, width: 0.055}
  eta(1405): {jp: 0-, mass: 1.4088, width: 0.0501}
  f1(1285): {jp: 1+, mass: 1.2819, width: 0.0227}
  f1(1510): {jp: 1+, mass: 1.518, width: 0.073}
  Kpi_S: {jp: 0+, shape: lass, mass: 1.441, width: 0.193, background_magnitude: 0.96, background_phase: 0.0017453, resonance_phase: -1.9146262, scattering_length: 0.113, effective_range: -33.8}
  S: {jp: 0+, shape: flat}
  P: {jp: 0-, shape: flat}
  V: {jp: 1-, shape: flat}
  A: {jp: 1+, shape: flat}
amplitudes:
  # Cascades.
  K1270_Krho_D: {chain: "D_s+{K1(1270)[D]{rho+{pi+,pi0},K-},K+}"}
  K1400_Kstpi_D:
    chains:
      "D_s+{K1(1400)[D]{K*bar0{K-,pi+},pi0},K+}": 1
      "D_s+{K1(1400)[D]{K*-{K-,pi0},pi+},K+}": -1.41421356
  K1270_K1430pi:
    chains:
      "D_s+{K1(1270){K0*(1430){K-,pi+},pi0},K+}": 1
      "D_s+{K1(1270){K0*(1430){K-,pi0},pi+},K+}": -1.41421356
  K1400_Krho_S: {chain: "D_s+{K1(1400)[S]{rho+{pi+,pi0},K-},K+}"}
  K1400_Krho_D: {chain: "D_s+{K1(1400)[D]{rho+{pi+,pi0},K-},K+}"}
  phi1680_KstK:
    chains:
      "D_s+{phi(1680){K*-{K-,pi0},K+},pi+}": 1
      "D_s+{phi(1680){K*+{K+,pi0},K-},pi+}": -1
  eta1405_KstK:
    chains:
      "D_s+{eta(1405){K*-{K-,pi0},K+},pi+}": 1
      "D_s+{eta(1405){K*+{K+,pi0},K-},pi+}": -1
  eta1475_KstK:
    chains:
      "D_s+{eta(1475){K*-{K-,pi0},K+},pi+}": 1
      "D_s+{eta(1475){K*+{K+,pi0},K-},pi+}": -1
  eta1295_a0pi: {chain: "D_s+{eta(1295){a0{K-,K+},pi0},pi+}"}
  eta1405_a0pi: {chain: "D_s+{eta(1405){a0{K-,K+},pi0},pi+}"}
  f1285_a0pi: {chain: "D_s+{f1(1285){a0{K-,K+},pi0},pi+}"}
  f1285_KstK:
    chains:
      "D_s+{f1(1285)[S]{K*-{K-,pi0},K+},pi+}": 1
      "D_s+{f1(1285)[S]{K*+{K+,pi0},K-},pi+}": -1
  f1510_KstK:
    chains:
      "D_s+{f1(1510)[S]{K*-{K-,pi0},K+},pi+}": 1
      "D_s+{f1(1510)[S]{K*+{K+,pi0},K-},pi+}": -1
  # Three-body amplitudes.
  K1270_KpiSpi:
    chains:
      "D_s+{K1(1270){Kpi_S{K-,pi+},pi0},K+}": 1
      "D_s+{K1(1270){Kpi_S{K-,pi0},pi+},K+}": -1.41421356
  V_Kstp_S: {chain: "D_s+[S]{V{K-,pi+},K*+{K+,pi0}}"}
  V_Kstp_P: {chain: "D_s+[P]{V{K-,pi+},K*+{K+,pi0}}"}
  V_Kstp_D: {chain: "D_s+[D]{V{K-,pi+},K*+{K+,pi0}}"}
  Kst0_V_S: {chain: "D_s+[S]{K*bar0{K-,pi+},V{K+,pi0}}"}
  Kst0_V_P: {chain: "D_s+[P]{K*bar0{K-,pi+},V{K+,pi0}}"}
  Kst0_V_D: {chain: "D_s+[D]{K*bar0{K-,pi+},V{K+,pi0}}"}
  V_rho_S: {chain: "D_s+[S]{V{K-,K+},rho+{pi+,pi0}}"}
  V_rho_P: {chain: "D_s+[P]{V{K-,K+},rho+{pi+,pi0}}"}
  V_rho_D: {chain: "D_s+[D]{V{K-,K+},rho+{pi+,pi0}}"}
  phi_V_S: {chain: "D_s+[S]{phi{K-,K+},V{pi+,pi0}}"}
  phi_V_P: {chain: "D_s+[P]{phi{K-,K+},V{pi+,pi0}}"}
  phi_V_D: {chain: "D_s+[D]{phi{K-,K+},V{pi+,pi0}}"}
  phi1680_V_S: {chain: "D_s+[S]{phi(1680){K-,K+},V{pi+,pi0}}"}
  phi1680_V_P: {chain: "D_s+[P]{phi(1680){K-,K+},V{pi+,pi0}}"}
  phi1680_V_D: {chain: "D_s+[D]{phi(1680){K-,K+},V{pi+,pi0}}"}
  A_Krho_S: {chain: "D_s+{A[S]{rho+{pi+,pi0},K-},K+}"}
  A_Krho_D: {chain: "D_s+{A[D]{rho+{pi+,pi0},K-},K+}"}
  A_Kstpi_S:
    chains:
      "D_s+{A[S]{K*bar0{K-,pi+},pi0},K+}": 1
      "D_s+{A[S]{K*-{K-,pi0},pi+},K+}": -1.41421356
  A_Kstpi_D:
    chains:
      "D_s+{A[D]{K*bar0{K-,pi+},pi0},K+}": 1
      "D_s+{A[D]{K*-{K-,pi0},pi+},K+}": -1.41421356
  P_Krho: {chain: "D_s+{P{rho+{pi+,pi0},K-},K+}"}
  V_Krho: {chain: "D_s+{V{rho+{pi+,pi0},K-},K+}"}
  P_KstK:
    chains:
      "D_s+{P{K*-{K-,pi0},K+},pi+}": 1
      "D_s+{P{K*+{K+,pi0},K-},pi+}": -1
  V_KstK:
    chains:
      "D_s+{V{K*-{K-,pi0},K+},pi+}": 1
      "D_s+{V{K*+{K+,pi0},K-},pi+}": -1
  S_rho: {chain: "D_s+{S{K-,K+},rho+{pi+,pi0}}"}
  phi_S: {chain: "D_s+{phi{K-,K+},S{pi+,pi0}}"}
  S_Kstp: {chain: "D_s+{S{K-,pi+},K*+{K+,pi0}}"}
  Kst0_S: {chain: "D_s+{K*bar0{K-,pi+},S{K+,pi0}}"}
  KpiS_Kstp: {chain: "D_s+{Kpi_S{K-,pi+},K*+{K+,pi0}}"}
  Kst0_KpiS: {chain: "D_s+{K*bar0{K-,pi+},Kpi_S{K+,pi0}}"}
  eta1405_VK:
    chains:
      "D_s+{eta(1405){V{K-,pi0},K+},pi+}": 1
      "D_s+{eta(1405){V{K+,pi0},K-},pi+}": -1
  eta1475_VK:
    chains:
      "D_s+{eta(1475){V{K-,pi0},K+},pi+}": 1
      "D_s+{eta(1475){V{K+,pi0},K-},pi+}": -1
  eta1405_KpiSK:
    chains:
      "D_s+{eta(1405){Kpi_S{K-,pi0},K+},pi+}": 1
      "D_s+{eta(1405){Kpi_S{K+,pi0},K-},pi+}": 1
  eta1475_KpiSK:
    chains:
      "D_s+{eta(1475){Kpi_S{K-,pi0},K+},pi+}": 1
      "D_s+{eta(1475){Kpi_S{K+,pi0},K-},pi+}": 1
  # Four-body amplitudes. The paper's two of scalar pairs are the same constant.
  A_KpiSpi:
    chains:
      "D_s+{A{Kpi_S{K-,pi+},pi0},K+}": 1
      "D_s+{A{Kpi_S{K-,pi0},pi+},K+}": -1.41421356
  P_KV: {chain: "D_s+{P{V{pi+,pi0},K-},K+}"}
  V_KV: {chain: "D_s+{V{V{pi+,pi0},K-},K+}"}
  P_VK:
    chains:
      "D_s+{P{V{K-,pi0},K+},pi+}": 1
      "D_s+{P{V{K+,pi0},K-},pi+}": -1
  V_VK:
    chains:
      "D_s+{V{V{K-,pi0},K+},pi+}": 1
      "D_s+{V{V{K+,pi0},K-},pi+}": -1
  A_Vpi_S:
    chains:
      "D_s+{A[S]{V{K-,pi+},pi0},K+}": 1
      "D_s+{A[S]{V{K-,pi0},pi+},K+}": -1.41421356
  A_Vpi_D:
    chains:
      "D_s+{A[D]{V{K-,pi+},pi0},K+}": 1
      "D_s+{A[D]{V{K-,pi0},pi+},K+}": -1.41421356
  A_VK_S: {chain: "D_s+{A[S]{V{pi+,pi0},K-},K+}"}
  A_VK_D: {chain: "D_s+{A[D]{V{pi+,pi0},K-},K+}"}
  VKK_Vpipi_S: {chain: "D_s+[S]{V{K-,K+},V{pi+,pi0}}"}
  VKK_Vpipi_P: {chain: "D_s+[P]{V{K-,K+},V{pi+,pi0}}"}
  VKK_Vpipi_D: {chain: "D_s+[D]{V{K-,K+},V{pi+,pi0}}"}
  VKpi_VKpi_S: {chain: "D_s+[S]{V{K-,pi+},V{K+,pi0}}"}
  VKpi_VKpi_P: {chain: "D_s+[P]{V{K-,pi+},V{K+,pi0}}"}
  VKpi_VKpi_D: {chain: "D_s+[D]{V{K-,pi+},V{K+,pi0}}"}
  SKpi_SKpi: {chain: "D_s+{S{K-,pi+},S{K+,pi0}}"}
  SKK_Spipi: {chain: "D_s+{S{K-,K+},S{pi+,pi0}}"}
