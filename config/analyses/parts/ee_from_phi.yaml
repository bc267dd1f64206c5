# What the two phi modes of ds_rare_ee.yaml share.
cuts:
  phi: {variable: m_ee, window: [0.98, 1.04]}
  ds_star_windows:
    optimise: {figure: significance}

yields:
  untagged: {chebyshev: 1}

yield_toys:
  injected: {fit: untagged, injected: [0, 8], toys: 300, toys_per_job: 300}

systematics:
  signal_shape:
    variations:
      convolved_template:
        yields:
          untagged: {signal: {shape: template}, gaussians: 1, chebyshev: null, polynomial: 1}
  background_shape:
    variations:
      mc_background:
        yields:
          untagged:
            chebyshev: null
            peaking: {from_mc: {keep: "!sig_generated", size: floating}}
