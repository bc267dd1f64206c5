# The default run. Keys beside `from` change those of that file; config/README.md lists them all.
format: 1
seed: 1

datasets:
  ds: {from: datasets/ds.yaml}

analyses:
  ds_kkpipi0: {from: analyses/ds_kkpipi0.yaml}
