# Four of the Lambda_c tag modes of arXiv:1511.08380. The ids are our own.
p_ks: {id: 1000, decay: anti-Lambda_c- -> anti-p- K_S0}
p_k_pi: {id: 1001, decay: anti-Lambda_c- -> anti-p- K+ pi-}
lambda_pi: {id: 1002, decay: anti-Lambda_c- -> anti-Lambda0 pi-}
sigma0_pi: {id: 1003, decay: anti-Lambda_c- -> anti-Sigma0 pi-}
