# Neutral D tag modes of Phys. Rev. D 105, 032009. The ids are our own.
k_pi: {id: 100, decay: anti-D0 -> K+ pi-}
k_pi_pi0: {id: 101, decay: anti-D0 -> K+ pi- pi0}
k_pi_pi_pi: {id: 102, decay: anti-D0 -> K+ pi- pi- pi+}
# Its CP tags.
k_k: {id: 110, decay: anti-D0 -> K+ K-}
ks_pi0: {id: 111, decay: anti-D0 -> K_S0 pi0}
