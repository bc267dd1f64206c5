# Toys in which the signal is also a tag, or has no tag, with fractions so large that the other
# meson matters. None of them is one of the examples.
datasets:
  neutral: &dataset
    luminosities: {3.773: 100}
    beam: {energy_spread: 0.0018}
    processes: {pairs: {final_states: {D0 anti-D0: 1}, alpha: -1, cross_section: 4}}
    decays:
      k_pi: {branching_fraction: 0.35, phase_space: D0 -> K- pi+}
      k_k: {branching_fraction: 0.35, phase_space: D0 -> K+ K-}
    detectors:
      data: {from: resources/detectors/besiii_mc.yaml}
      mc: {from: resources/detectors/besiii_mc.yaml}
    inclusive_mc_size: 0.4
  charged:
    <<: *dataset
    processes: {pairs: {final_states: {D+ D-: 1}, alpha: -1, cross_section: 4}}
    decays: {k_pi_pi: {branching_fraction: 0.6, phase_space: D+ -> K- pi+ pi+}}
  strange:
    <<: *dataset
    luminosities: {4.009: 100}
    processes: {pairs: {final_states: {D_s+ D_s-: 1}, alpha: -1, cross_section: 5}}
    decays: {k_k_pi: {branching_fraction: 0.6, phase_space: D_s+ -> K- K+ pi+}}

analyses:
  k_pi: &tagged
    dataset: neutral
    signal: D0 -> K- pi+
    tag_modes: {from: resources/tags/d0.yaml}
    tags: [k_pi, k_pi_pi0]
    energy_groups: {all: [3.773]}
    signal_mc: {process: pairs, events: 150000, phase_space: D0 -> K- pi+}
    reconstruction: &reconstruction
      kaons: abs(cos_theta) < 0.93 && pid_kaon > pid_pion
      pions: abs(cos_theta) < 0.93 && pid_pion >= pid_kaon
      photons: energy > 0.05
      particles: {pi0: {decay: pi0 -> gamma gamma, mass: [0.115, 0.15], fit: mass}}
      tag: &side {mass: [1.74, 2.06], keep: mbc > 1.83 && abs(delta_e) < 0.03}
      signal: *side
    cuts:
      best_tag: {best: abs(tag_delta_e), per: [mode, charge]}
      chosen_tag: {among: single_tags}
      best_signal: {best: abs(sig_delta_e)}
    selections:
      single_tags: {table: single_tags, cuts: [best_tag]}
      double_tags: {table: double_tags, cuts: [chosen_tag, best_signal]}
    yields:
      single_tags: &tag_fit
        selection: single_tags
        variable: tag_mbc
        range: [1.8365, 1.8865]
        bins: 100
        signal: {sample: inclusive_mc, keep: tag_matched}
        gaussians: 0
        argus_endpoint: 1.8865
      double_tags: &signal_fit
        <<: *tag_fit
        selection: double_tags
        variable: sig_mbc
        signal: {sample: signal_mc, keep: sig_matched}
        peaking:
          false_tag: {keep: sig_matched && !tag_generated, size: fixed}
          wrong_photon: &wrong_photon
            {sample: signal_mc, keep: "!sig_matched", size: relative, relative_to: sig_matched}
    branching: {subdecays: 1}
    systematics:
      both_ways: {variations: {per_charge: {cuts: {best_signal: {per: [charge]}}}}}
    checks: {by_tag: {split: tag}}

  k_pi_pi:
    <<: *tagged
    dataset: charged
    signal: D+ -> K- pi+ pi+
    tag_modes: {from: resources/tags/dp.yaml}
    tags: [k_pi_pi]
    signal_mc: {process: pairs, events: 200000, phase_space: D+ -> K- pi+ pi+}
    systematics: {}
    checks: {}

  k_k_pi:
    <<: *tagged
    dataset: strange
    signal: D_s+ -> K- K+ pi+
    tag_modes: {from: resources/tags/ds.yaml}
    tags: [k_k_pi]
    energy_groups: {all: [4.009]}
    signal_mc: {process: pairs, events: 250000, phase_space: D_s+ -> K- K+ pi+}
    yields:
      single_tags: {<<: *tag_fit, range: [1.94, 2.0045], argus_endpoint: 2.0045}
      double_tags: {<<: *signal_fit, range: [1.94, 2.0045], argus_endpoint: 2.0045}
    systematics: {}
    checks: {}

  self_conjugate:
    <<: *tagged
    signal: D0 -> K+ K-
    tags: [k_pi, k_k]
    signal_mc: {process: pairs, events: 100000, phase_space: D0 -> K+ K-}
    systematics: {}

  from_the_table:
    <<: *tagged
    signal: D0 -> K- pi+ pi0
    tags: [k_pi]
    signal_mc: {process: pairs, events: 30000, phase_space: D0 -> K- pi+ pi0}
    yields:
      single_tags: *tag_fit
      double_tags:
        <<: *signal_fit
        peaking:
          wrong_photon: *wrong_photon
          k_k: {keep: sig_decay == decay("D0 -> K+ K-"), size: fixed}  # with a false pi0
    branching: {subdecays: 0.9}  # the pi0's is 0.988
    systematics: {}
    checks: {}

  untagged:
    dataset: neutral
    signal: D0 -> K- pi+
    energy_groups: {all: [3.773]}
    signal_mc: {process: pairs, events: 30000, phase_space: D0 -> K- pi+}
    reconstruction: *reconstruction
    cuts: {one: {best: abs(sig_delta_e)}}
    selections: {all: {table: single_tags, cuts: [one]}}
    yields: {untagged: {<<: *signal_fit, selection: all, peaking: {}}}
    branching: {subdecays: 1}
