# Lambda_c+ -> p K- pi+: a toy in the style of arXiv:1511.08380, with an amplitude fit.
# All cuts are assumed. docs/baryons.md describes it, and config/README.md explains each key.
format: 1
dataset: lambda_c

signal: Lambda_c+ -> p+ K- pi+  # sig1, sig2, sig3
tag_modes: {from: ../../resources/tags/lambda_c.yaml}
tags: [p_ks, p_k_pi, lambda_pi, sigma0_pi]

energy_groups:
  "4600": [4.600]

signal_mc:
  process: baryon_pairs
  events: 150000
  model: {from: ../../resources/decays/lc_pkpi.yaml}
  density: mixed

reconstruction:
  protons: prompt && is_proton
  kaons: prompt && pid_kaon > pid_pion
  pions: prompt && pid_pion >= pid_kaon
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: displaced
      mass: [0.487, 0.511]
      fit: vertex
      keep: chi2 < 100 && flight > 2
    lambda0:
      decay: Lambda0 -> p+ pi-
      tracks: displaced
      tracks_by_kind: {protons: displaced && is_proton}
      mass: [1.111, 1.121]
      fit: vertex
      keep: chi2 < 100 && flight > 2
    sigma0: {decay: Sigma0 -> Lambda0 gamma, mass: [1.179, 1.203]}
  tag: &loose {mass: [2.20, 2.36], keep: mbc > 2.25 && abs(delta_e) < 0.06}
  signal: *loose
  fits:
    fit1c: {constraints: [signal], signal_only: true}

aliases:
  prompt: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10
  displaced: abs(cos_theta) < 0.93 && abs(z0) < 20
  is_proton: pid_proton > pid_kaon && pid_proton > pid_pion
  tracking_tilt: 0

cuts:
  tag_delta_e:
    variable: tag_delta_e
    by_mode:
      p_ks: [-0.020, 0.020]
      p_k_pi: [-0.020, 0.020]
      lambda_pi: [-0.020, 0.020]
      sigma0_pi: [-0.030, 0.020]
  best_tag: {best: abs(tag_delta_e), per: [mode, charge]}
  tag_mbc_window: {variable: tag_mbc, window: [2.276, 2.300]}

  chosen_tag: {among: single_tags}
  sig_delta_e: {variable: sig_delta_e, window: [-0.020, 0.020]}
  # If both baryons decay to p K pi, each is the other's tag, and both decays are kept.
  best_signal: {best: abs(sig_delta_e), per: [charge]}
  sig_mbc_window: {variable: sig_mbc, window: [2.276, 2.300]}

selections:
  single_tags: {table: single_tags, cuts: [tag_delta_e, best_tag]}
  double_tags: {table: double_tags, cuts: [chosen_tag, sig_delta_e, best_signal]}

# The data/MC ratio of the two toy detector cards; enter yours for real data.
# A tilt of 1 moves it by its uncertainty, which is assumed to fall as 1/p.
corrections:
  tracking: {particles: [sig1, sig2, sig3], ratio: "0.99 * (1 + tracking_tilt * 0.002 / max(p, 0.1))"}

yields:
  single_tags:
    selection: single_tags
    variable: tag_mbc
    label: $M_\mathrm{BC}^\mathrm{tag}$ (GeV)
    range: [2.25, 2.30]
    bins: 100
    window: tag_mbc_window
    signal: {sample: inclusive_mc, keep: tag_matched}
    argus_endpoint: 2.30
    peaking:
      wrong_photon:  # a true tag decay with a wrong photon makes a broad peak
        keep: tag_generated && !tag_matched
        modes: [sigma0_pi]
        size: relative
        relative_to: tag_matched
  double_tags: &both_sides
    selection: double_tags
    variable: tag_mbc
    label: $M_\mathrm{BC}^\mathrm{tag}$ (GeV)
    range: [2.25, 2.30]
    window: tag_mbc_window
    second:
      variable: sig_mbc
      label: $M_\mathrm{BC}^\mathrm{sig}$ (GeV)
      range: [2.25, 2.30]
      window: sig_mbc_window
    signal: {sample: signal_mc, keep: sig_matched}
    argus_endpoint: 2.30
  purity: *both_sides

amplitude:
  model: {from: ../models/lc_pkpi.yaml}
  momenta: fit1c_sig
  starts: 20
  phase_space_events: 500000
  background: {masses: [[1, 2], [2, 3]], bandwidth: 1.5}
  goodness: {masses: [[1, 2], [2, 3]]}

toys:
  tenfold: {events: 16000, toys: 300, toys_per_job: 300}
  data_size: {toys: 300, toys_per_job: 300, random_start_toys: 5}

yield_toys:
  double_tags: {fit: double_tags, truth: sig_matched && tag_generated, toys: 100}

branching: {subdecays: 1}

systematics: {from: ../systematics/lc_pkpi.yaml}
