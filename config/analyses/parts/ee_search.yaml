# What the three searches of ds_rare_ee.yaml share.
cuts:
  ds_star_windows:
    optimise: {figure: punzi}

yields:
  untagged: {chebyshev: 2}

yield_toys:
  injected: {fit: untagged, injected: [0, 2, 4], toys: 150}

branching:
  limit: {confidence: 0.9}

systematics:
  fit_shapes:
    rule: largest_limit
    variations:
      smeared_template:  # by an assumed 2 MeV
        yields:
          untagged: {signal: {shape: template, smearing: 0.002}}
      mc_background:
        yields:
          untagged:
            chebyshev: null
            peaking: {from_mc: {keep: "!sig_generated", size: floating}}
  # Each search gives the two models their chains. The first stands in for the paper's series of
  # vector mesons, and is assumed.
  pair_model:
    variations:
      vector_pair: &modelled
        signal_mc:
          phase_space: null
          model: {from: ../../../resources/decays/hh_ee.yaml}
  hadron_model:
    variations:
      resonant_hadrons: *modelled
