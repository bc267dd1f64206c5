# The neutral tags of Phys. Rev. D 105, 032009, for the two D0 signals of d_kpiomega.yaml.
tag_modes: {from: ../../../resources/tags/d0.yaml}

aliases:
  meson_mass: pdg_mass("D0")

reconstruction:
  tag:
    extras: [spare_tracks, spare_energy]
    track_columns: [time, e_over_p, muon]

cuts:
  tag_ks: {modes: [ks_pi0]}
  tag_pi0: {modes: [k_pi_pi0, ks_pi0]}
  # The toy has neither, so this only costs efficiency there. Ntuples map the columns that it names.
  # What counts as a lepton pair is assumed.
  cosmics_and_bhabhas:
    reject: >-
      abs(tag1_time - tag2_time) >= 5 || tag1_muon && tag2_muon ||
      tag1_e_over_p > 0.8 && tag2_e_over_p > 0.8 ||
      tag_spare_energy <= 0.050 && tag_spare_tracks == 0
    modes: [k_pi, k_k]
  no_ks:
    reject: 0.478 < mass(tag2, tag4) < 0.518 || 0.478 < mass(tag3, tag4) < 0.518
    modes: [k_pi_pi_pi]
  tag_delta_e:
    variable: tag_delta_e
    by_mode:
      k_pi: &narrow [-0.025, 0.025]
      k_pi_pi_pi: *narrow
      k_k: *narrow
      k_pi_pi0: &wide [-0.055, 0.040]
      ks_pi0: *wide
  tag_mbc_window: {variable: tag_mbc, window: [1.858, 1.874]}  # assumed

yields:
  single_tags:
    peaking:
      misreconstructed: {modes: [k_pi_pi0, ks_pi0]}

selections:
  single_tags: {cuts: [tag_ks, tag_pi0, cosmics_and_bhabhas, no_ks, tag_delta_e, best_tag]}
