phi: {J: 1, Par: -1, m0: 1.0195, g0: 0.03}
f980:
  {J: 0, P: 1, mass: 0.965, model: FlatteC, mass_list: [[0.13957, 0.13957], [0.4937, 0.4937]], g_0: 0.33, g_1: 1.39}
rho: {J: 1, P: -1, mass: 0.775, width: 0.149}
NR_KK: {J: 0, P: 1, mass: 1.2, model: one}
f2: {J: 2, P: 1, mass: 1.517, width: 0.2, model: BW}
Kst: {J: 1, P: -1, mass: 0.8955, width: 0.047}
K1430: {J: 0, P: 1, mass: 1.425, width: 0.27, model: LASS, params: {a: 2.07, r: 3.32, a_free: False, r_free: False}}
NR_Kpi: {J: 1, P: -1, mass: 1.0, model: exp, params: {a: 0.7, a_free: False}}
