# One analysis with one tag, on 40,000 events in all.
datasets:
  ds: null
  psi3770:
    luminosities: {3.773: 5}
    processes: {charged_pairs: {scale: 1.0}, neutral_pairs: {scale: 0.01}}
    decays:
      dp_kskspi: {branching_fraction: 0.25}
    inclusive_mc_size: 1.0

analyses:
  ds_kkpipi0: null
  ds_kskpipi: null
  d_kpiomega: null
  ds_rare_ee: null
  dp_kskspi:
    tags: [k_pi_pi]
    signal_mc: {events: 12000}
    amplitude:
      starts: 3
      phase_space_events: 2100000  # two jobs
      sample: {selection: double_tags, keep: in_signal_region}
      background: null
      model_building: null
      intervals: []
      scans: []
    toys: {tenfold: null, paper_size: {toys: 5, random_start_toys: 0}}
    yield_toys: {sidebands: {toys: 3}}
    yields: {purity: null}
    systematics: {background: null}
    checks: {by_tag: null}
