# Ds tag modes of Phys. Rev. D 104, 032011, Table 3. The ids are our own.
ks_k: {id: 400, decay: D_s- -> K_S0 K-}
k_k_pi: {id: 401, decay: D_s- -> K+ K- pi-}
ks_k_pi0: {id: 402, decay: D_s- -> K_S0 K- pi0}
ks_km_pi_pi: {id: 405, decay: D_s- -> K_S0 K- pi+ pi-}
ks_kp_pi_pi: {id: 406, decay: D_s- -> K_S0 K+ pi- pi-}
pi_eta: {id: 440, decay: D_s- -> pi- eta}
pi_etap: {id: 460, decay: D_s- -> pi- eta'}
k_pi_pi: {id: 502, decay: D_s- -> K- pi+ pi-}
# More, from Phys. Rev. D 103, 092006, Table 1.
k_k_pi_pi0: {id: 404, decay: D_s- -> K+ K- pi- pi0}
pi_pi_pi: {id: 421, decay: D_s- -> pi+ pi- pi-}
