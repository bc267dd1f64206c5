# The smallest analyses that write every kind of file. All their data are toy data.
datasets:
  pairs:
    luminosities: {3.773: 0.5}
    decay_table: decays.dec
    beam: {energy_spread: 0.0018}
    processes:
      charged: {final_states: {D+ D-: 1}, alpha: -1, cross_section: 2.8}
    decays:
      signal: {branching_fraction: 0.4, model: {from: model.yaml}}
    detectors:
      data: {from: resources/detectors/besiii_mc.yaml}
      mc: {from: resources/detectors/besiii_mc.yaml}

analyses:
  tagged:
    dataset: pairs
    signal: D+ -> K- K+ pi+
    tag_modes: {k_pi_pi: {id: 200, decay: D- -> K+ pi- pi-}}
    tags: [k_pi_pi]
    energy_groups: {"3773": [3.773]}
    signal_mc: {process: charged, events: 1500, model: {from: model.yaml}, density: model}
    reconstruction:
      kaons: abs(cos_theta) < 0.93 && pid_kaon > pid_pion
      pions: abs(cos_theta) < 0.93 && pid_pion >= pid_kaon
      photons: energy > 0.025
      tag: &side {mass: [1.6, 1.96], keep: mbc > 1.8365}
      signal: *side
    cuts:
      best_tag: {best: abs(tag_delta_e), per: [mode, charge]}
      chosen_tag: {among: single_tags}
      delta_e: {variable: sig_delta_e, window: [-0.03, 0.03]}
      best_signal: {best: abs(sig_delta_e)}
    selections:
      single_tags: {table: single_tags, cuts: [best_tag]}
      double_tags: {table: double_tags, cuts: [chosen_tag, delta_e, best_signal]}
    yields:
      single_tags:
        selection: single_tags
        variable: tag_mbc
        range: [1.8365, 1.8865]
        signal: {sample: inclusive_mc, keep: tag_matched}
        gaussians: 0
        chebyshev: 0
      double_tags: &signal_fit
        selection: double_tags
        variable: sig_mbc
        range: [1.8365, 1.8865]
        signal: {sample: signal_mc, keep: sig_matched}
        gaussians: 0
        chebyshev: 0
      purity: *signal_fit
    amplitude:
      model: {from: model.yaml}
      momenta: sig
      starts: 2
      phase_space_events: 20000
      background: {masses: [[1, 2], [1, 3]], sidebands: "true"}
      goodness: {masses: [[1, 2], [1, 3]]}
      intervals: [phases.NR]
      scans: [phases.NR]
    toys: {study: {toys: 5}}
    yield_toys: {resampled: {fit: double_tags, toys: 5}}
    branching: {subdecays: 1, intermediate: {Kst: {fraction: Kst, subdecays: 0.6667}}}
    systematics:
      tracking: {quoted: 0.01}
      window: {variations: {narrow: {cuts: {delta_e: {window: [-0.015, 0.015]}}}}}
    checks: {by_charge: {split: charge}}

  untagged:
    signal: D_s+ -> K- K+ pi+
    energy_groups: {all: [4.178]}
    ntuples:
      data:
        files: data.csv
        single_tags: &rows
          charge: 1
          columns: {run: 1, event: "Entry$", energy: 4.178, mode: 0, sig_mass: m, score: score}
      inclusive_mc: {files: inclusive.csv, single_tags: *rows, generated_counts: {4.178: {signal: 1}}}
      signal_mc: {files: signal.csv, single_tags: *rows, generated_counts: {4.178: {signal: 2000}}}
    cuts:
      score:
        keep: score > least
        optimise: {parameters: {least: [0, 0.6]}, figure: punzi, signal: "true", background: "true"}
    selections: {all: {table: single_tags, cuts: [score]}}
    yields:
      untagged:
        selection: all
        variable: sig_mass
        range: [1.9, 2.03]
        signal: {sample: signal_mc, keep: "true"}
        gaussians: 0
        chebyshev: 1
    branching: {subdecays: 1, pairs: {4.178: 10000}}
    signals:
      first: {}
      second: {blind: a phrase, branching: {subdecays: 0.5}}
      search: {branching: {limit: {confidence: 0.9}}}
    ratios: {R: {numerator: first, denominator: second}}
