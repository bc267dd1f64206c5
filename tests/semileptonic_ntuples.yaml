# D0 -> pi- l+ nu with both leptons, from the files that semileptonic_ntuples.py writes.
format: 1
analyses:
  pilnu:
    tag_modes: {k_pi: {id: 0, decay: anti-D0 -> K+ pi-}}
    tags: [k_pi]
    energy_groups: {"3773": [3.773]}
    cuts:
      no_extra_tracks: {keep: extra_tracks == 0}
    selections:
      double_tags: {table: double_tags, cuts: [no_extra_tracks]}
    yields:
      double_tags:
        selection: double_tags
        variable: u_miss
        range: [-0.15, 0.15]
        bins: 60
        signal: {sample: signal_mc, keep: "true"}
        chebyshev: 1
    branching:
      subdecays: 1
      tag_table: {"3773": {k_pi: {count: [2400000, 2000], efficiency: [0.6, 0.0003]}}}
    binned:
      q2:
        variable: q2
        true_variable: mass2(true2, true3)
        edges: [-0.1, 0.4, 0.8, 1.3, 1.9, 3.1]
        unit: GeV²
        fit: {gaussians: 0}
    form_factors:
      modified: {rates: q2, form_factor: &form {form: modified_pole, pole: 2.010}}
    systematics:
      pion_tracking: {quoted: 0.01}
      lepton_identification: {quoted: 0.005, correlated: false}
      mc_statistics: {computed: mc_stat}
      background: {variations: {flat: {yields: {double_tags: {chebyshev: 0}}}}}

    signals:
      e:
        signal: D0 -> pi- e+ nu_e
        ntuples:
          data:
            files: e_data.root
            double_tags: &data
              tree: DT
              unit: MeV
              charge: charm
              columns: {run: run, event: evt, energy: 3.773, mode: 0, extra_tracks: nExtra}
              daughters:
                - {px: "p4[0][0]", py: "p4[0][1]", pz: "p4[0][2]", e: "p4[0][3]"}
                - {px: "p4[1][0]", py: "p4[1][1]", pz: "p4[1][2]", e: "p4[1][3]"}
              vectors: &vectors
                tag: {px: "tagp4[0]", py: "tagp4[1]", pz: "tagp4[2]", e: "tagp4[3]"}
              recoil: {tag: tag}
          signal_mc: &signal_mc
            files: e_mc.root
            generated_counts: {3.773: {k_pi: 100000}}
            double_tags:
              <<: *data
              vectors:
                <<: *vectors
                true1: {px: "mcp4[0][0]", py: "mcp4[0][1]", pz: "mcp4[0][2]", e: "mcp4[0][3]"}
                true2: {px: "mcp4[1][0]", py: "mcp4[1][1]", pz: "mcp4[1][2]", e: "mcp4[1][3]"}
                true3: {px: "mcp4[2][0]", py: "mcp4[2][1]", pz: "mcp4[2][2]", e: "mcp4[2][3]"}
        binned:
          q2:
            generated_with:
              semileptonic: D0 -> pi- e+ nu_e
              form_factor: {form: pole, pole: 2.010}
      mu:
        signal: D0 -> pi- mu+ nu_mu
        ntuples:
          data: {files: mu_data.root, double_tags: *data}
          signal_mc: {<<: *signal_mc, files: mu_mc.root}
        binned:
          q2: {generated_counts: []}  # The test fills them in.

    ratios:
      universality: {numerator: mu, denominator: e}
    joint:
      constants: {Vcd: [0.2249, 0.0007]}
      form_factors:
        both: {rates: q2, form_factor: *form}
      derived:
        ratio: mu.branching_fraction / e.branching_fraction
        ratio_in_q2: mu.partial_rates.q2 / e.partial_rates.q2
        f_plus: form_factors.both_f_plus_V / Vcd
