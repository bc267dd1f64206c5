# Three more toys, in place of the default run: a semileptonic, a leptonic and a baryon's decay.
#   snakemake --cores 8 --configfile config/more.yaml
format: 1

datasets:
  ds: null
  psi3770: null
  psi3770_leptons: {from: datasets/psi3770_leptons.yaml}
  lambda_c: {from: datasets/lambda_c.yaml}

analyses:
  ds_kkpipi0: null
  ds_kskpipi: null
  dp_kskspi: null
  d_kpiomega: null
  ds_rare_ee: null
  d0_kenu: {from: analyses/d0_kenu.yaml}
  dp_munu: {from: analyses/dp_munu.yaml}
  lc_pkpi: {from: analyses/lc_pkpi.yaml}
