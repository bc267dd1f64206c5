# D tag modes of Phys. Rev. D 110, 092006, Table 2. The ids are our own.
k_pi_pi: {id: 200, decay: D- -> K+ pi- pi-}
k_pi_pi_pi0: {id: 201, decay: D- -> K+ pi- pi- pi0}
ks_pi: {id: 202, decay: D- -> K_S0 pi-}
ks_pi_pi0: {id: 203, decay: D- -> K_S0 pi- pi0}
ks_pi_pi_pi: {id: 204, decay: D- -> K_S0 pi- pi- pi+}
k_k_pi: {id: 205, decay: D- -> K+ K- pi-}
