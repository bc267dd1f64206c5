# Inputs of from_printed_inputs and comparisons, no more. Each mode's numbers, from Table 1, stand in
# config/analyses/ds_rare_ee.yaml.
format: 1
reference: Phys. Rev. Lett. 133, 121801 (2024)
pairs: 6472000
