# The default run. Keys beside `from` change those of that file; config/README.md lists them all.
format: 1
seed: 1
variations: quick  # a few, so the systematic totals are partial; `all` runs every one

datasets:
  ds: {from: datasets/ds.yaml}
  psi3770: {from: datasets/psi3770.yaml}

analyses:
  ds_kkpipi0: {from: analyses/ds_kkpipi0.yaml}
  ds_kskpipi: {from: analyses/ds_kskpipi.yaml}
  dp_kskspi: {from: analyses/dp_kskspi.yaml}
  d_kpiomega: {from: analyses/d_kpiomega.yaml}
  ds_rare_ee: {from: analyses/ds_rare_ee.yaml}
