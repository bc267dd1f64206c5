# The modes' numbers stand in config/analyses/d_kpiomega.yaml, and are comparisons, no more.
# Branching fractions and yields are as the PDG's 2026 listing quotes them. The yields' errors and the
# efficiencies are derived from those and the tag yields, and the latter leave out the sub-decays.
format: 1
reference: Phys. Rev. D 105, 032009 (2022)
derived: [signal_yield, signal_efficiency]
# The ratios as printed. The branching fractions would give 0.250 for R0.
ratios: {R0: [0.23, 0.01, 0.01], R_plus: [0.21, 0.01, 0.01]}
