# The sources of Phys. Rev. Lett. 133, 121801 that all five modes have. Those of the fits and of the
# decay models are in config/analyses/parts.
pairs: {quoted: 0.004}
other_processes: {quoted: 0.003}
tracking: {quoted: {K+: 0.008, pi+: 0.003}}
identification: {quoted: {K+: 0.008, pi+: 0.005}}
# The paper gives 1% for each of these two. Its totals fit that for the pair, not for each track.
electron_tracking: {quoted: 0.010}
electron_identification: {quoted: 0.010}
pi0_reconstruction: {quoted: {pi0: 0.020}}
ks_reconstruction: {quoted: {K_S0: 0.015}}
conversion_veto: {quoted: 0.018}
ds_star_windows: {quoted: 0.015}
mc_statistics: {computed: mc_stat}
