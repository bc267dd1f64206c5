# The detector of the toy data at the psi(3770). Its efficiencies differ from the MC's as those of
# Phys. Rev. D 105, 032009 (kaons, pi0) and Phys. Rev. D 110, 092006 (pions) do.
from: besiii_data.yaml
tracking:
  plateau: 0.9213  # 0.996 of the MC's
  kaon_factor: 1.0251  # with that, 1.021
calorimeter:
  efficiency: 0.97558  # 0.991 for a pair of photons
