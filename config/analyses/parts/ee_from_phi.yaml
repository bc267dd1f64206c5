# What the two phi modes of ds_rare_ee.yaml share.
cuts:
  phi: {variable: m_ee, window: [0.98, 1.04]}
  ds_star_windows:
    optimise: {figure: significance}

yields:
  untagged:
    # The toy data are wider than their MC by this much. Measure yours in a control sample.
    signal: {smearing: 0.003}
    chebyshev: 1

corrections:
  # Outside the recoil mass's peak, a candidate passes only with the photon of the Ds*.
  transition_photon: {ratio: 'where(abs(sig_mrec - pdg_mass("D_s*+")) < 0.022, 1, 0.99)'}

yield_toys:
  injected: {fit: untagged, injected: [0, 8], toys: 300, toys_per_job: 300}

systematics:
  signal_shape:
    variations:
      unsmeared_template:
        yields:
          untagged: {signal: {shape: template, smearing: 0}}
  background_shape:
    variations:
      mc_background:
        yields:
          untagged:
            chebyshev: null
            peaking: {from_mc: {keep: "!sig_generated", size: floating}}
