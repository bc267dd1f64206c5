# D+ -> KS KS pi+, after Phys. Rev. D 110, 092006 (2024). config/README.md explains each key.
format: 1
dataset: psi3770

signal: D+ -> K_S0 K_S0 pi+  # sig1, sig2, sig3
tag_modes: {from: ../../resources/tags/dp.yaml}
tags: [k_pi_pi, k_pi_pi_pi0, ks_pi, ks_pi_pi0, ks_pi_pi_pi, k_k_pi]

energy_groups:
  "3773": [3.773]

signal_mc:
  process: charged_pairs
  events: 250000
  model: {from: ../../resources/decays/dp_kskspi.yaml}

# Section III, with windows a little wider than the cuts below.
reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: abs(cos_theta) < 0.93 && abs(z0) < 20
      mass: [0.448, 0.547]  # with the sidebands
      fit: vertex
      keep: chi2 < 200 && flight > 1
    pi0: {decay: pi0 -> gamma gamma, mass: [0.110, 0.155], fit: mass}
  tag: {mass: [1.74, 1.96], keep: mbc > 1.83 && abs(delta_e) < 0.07}
  signal: {mass: [1.79, 1.93], keep: mbc > 1.83 && abs(delta_e) < 0.03}
  fits:
    fit3c: {constraints: [signal, ks], signal_only: true}

aliases:
  in_signal_region: abs(sig_ks_mass - 0.497611) < 0.012 && abs(sig_ks2_mass - 0.497611) < 0.012
  in_sideband_1: (abs(sig_ks_mass - 0.497611) < 0.012) != (abs(sig_ks2_mass - 0.497611) < 0.012)
  in_sideband_2: abs(sig_ks_mass - 0.497611) > 0.020 && abs(sig_ks2_mass - 0.497611) > 0.020
  tracking_tilt: 0
  ks_tilt: 0

cuts:
  tag_ks_mass:
    keep: abs(tag_ks_mass - pdg_mass("K_S0")) < 0.012
    modes: &with_ks [ks_pi, ks_pi_pi0, ks_pi_pi_pi]
  tag_ks_vertex: {keep: tag_ks_chi2 < 100, modes: *with_ks}  # assumed, as for the signal
  tag_ks_flight: {keep: tag_ks_flight > 2, modes: *with_ks}
  pi0_mass: {variable: tag_pi0_mass, window: [0.115, 0.150], modes: &with_pi0 [k_pi_pi_pi0, ks_pi_pi0]}
  pi0_barrel: {keep: tag_pi0_cos_theta < 0.8, modes: *with_pi0, label: '$\pi^0$ photon in the barrel'}
  tag_delta_e:  # Table 2
    variable: tag_delta_e
    by_mode:
      k_pi_pi: [-0.025, 0.024]
      k_pi_pi_pi0: [-0.057, 0.046]
      ks_pi: [-0.025, 0.026]
      ks_pi_pi0: [-0.062, 0.049]
      ks_pi_pi_pi: [-0.028, 0.027]
      k_k_pi: [-0.024, 0.023]
  best_tag: {best: abs(tag_delta_e), per: [mode, charge]}  # assumed: BESIII's usual rule
  tag_mbc_window: {variable: tag_mbc, window: [1.863, 1.877]}

  chosen_tag: {among: single_tags}
  sig_ks_vertices: {keep: sig_ks_chi2 < 100 && sig_ks2_chi2 < 100}  # assumed
  sig_ks_flights: {keep: sig_ks_flight > 2 && sig_ks2_flight > 2}
  sig_ks_masses:  # the signal region or a sideband
    keep: >-
      !(0.012 <= abs(sig_ks_mass - 0.497611) <= 0.020) && abs(sig_ks_mass - 0.497611) < 0.044 &&
      !(0.012 <= abs(sig_ks2_mass - 0.497611) <= 0.020) && abs(sig_ks2_mass - 0.497611) < 0.044
  sig_delta_e: {variable: sig_delta_e, window: [-0.020, 0.020]}
  best_signal: {best: abs(sig_delta_e)}
  sig_mbc_window: {variable: sig_mbc, window: [1.865, 1.875]}

selections:
  single_tags:
    table: single_tags
    cuts: [tag_ks_mass, tag_ks_vertex, tag_ks_flight, pi0_mass, pi0_barrel, tag_delta_e, best_tag]
  double_tags:
    table: double_tags
    cuts: [chosen_tag, sig_ks_vertices, sig_ks_flights, sig_ks_masses, sig_delta_e, best_signal]

# Data/MC efficiency ratios of the signal side, Eq. 10: here those of the two toy detector cards.
# The paper's are in its printed inputs; enter yours for real data.
# A tilt of 1 moves a ratio by its uncertainty, which is assumed to fall as 1/p.
corrections:
  tracking: {particles: [sig3], ratio: "0.996 * (1 + tracking_tilt * 0.001 / max(p, 0.1))"}
  ks: {particles: [sig1, sig2], ratio: "0.992 * (1 + ks_tilt * 0.002 / max(p, 0.1))"}

yields:
  single_tags:
    selection: single_tags
    variable: tag_mbc
    label: $M_\mathrm{BC}^\mathrm{tag}$ (GeV)
    range: [1.8365, 1.8865]
    bins: 200
    window: tag_mbc_window
    signal: {sample: inclusive_mc, keep: tag_matched}
    gaussians: 2
    argus_endpoint: 1.8865
    peaking:
      misreconstructed:  # true tag decays with a wrong photon make a broad peak
        keep: tag_generated && !tag_matched
        modes: *with_pi0
        size: relative
        relative_to: tag_matched
      # The signal has the tracks of this tag. That matters once its branching fraction is raised.
      signal_as_tag:
        keep: tag_decay == decay("D- -> K_S0 K_S0 pi-")
        modes: [ks_pi_pi_pi]
        size: relative
        relative_to: tag_matched
  double_tags: &both_sides
    selection: double_tags
    variable: tag_mbc
    label: $M_\mathrm{BC}^\mathrm{tag}$ (GeV)
    range: [1.8365, 1.8865]
    window: tag_mbc_window
    second:
      variable: sig_mbc
      label: $M_\mathrm{BC}^\mathrm{sig}$ (GeV)
      range: [1.8365, 1.8865]
      window: sig_mbc_window
    signal: {sample: signal_mc, keep: sig_matched}
    argus_endpoint: 1.8865
    regions:  # Eq. 2, by the number of KS candidates in a sideband
      signal_region: {keep: in_signal_region, factor: 1}
      sideband_1: {keep: in_sideband_1, factor: -0.5}
      sideband_2: {keep: in_sideband_2, factor: 0.25}
    peaking:
      signal_as_tag:
        keep: sig_matched && tag_decay == decay("D- -> K_S0 K_S0 pi-")
        size: relative
        relative_to: sig_matched && tag_generated
  purity: {<<: *both_sides, peaking: {}}

amplitude:
  model: {from: ../models/dp_kskspi.yaml}
  momenta: fit3c_sig
  starts: 20
  phase_space_events: 1000000
  background:
    masses: [[1, 3], [2, 3]]
    bandwidth: 1.5
  goodness:
    masses: [[1, 2], [1, 3]]
  intervals: [magnitudes.KpiS, phases.KpiS]
  scans: [magnitudes.KpiS, phases.KpiS]
  model_building:
    candidates: {from: ../models/dp_kskspi_candidates.yaml}
    threshold: 3
    start: [Kst]

toys:
  tenfold: {events: 11770, toys: 300, toys_per_job: 300}
  paper_size: {events: 1177, toys: 300, toys_per_job: 300, random_start_toys: 5}

yield_toys:
  sidebands: {fit: double_tags, truth: sig_matched && tag_generated, toys: 100}

branching:
  subdecays: 0.478864  # both KS -> pi+ pi-, 0.692 each
  intermediate:
    Kst: {fraction: Kst, subdecays: 0.3333333}  # K*+ -> KS pi+

systematics: {from: ../systematics/dp_kskspi.yaml}

checks:
  by_tag: {split: tag, changes: {yields: {double_tags: {gaussians: 0}}}}
  by_charge: {split: charge}

figures:
  distributions:
    ks_masses:  # Figure 2
      selection: double_tags
      without: [sig_ks_masses]
      keep: 1.863 < tag_mbc < 1.877 && 1.865 < sig_mbc < 1.875
      x: {variable: sig_ks_mass, label: '$M(\pi^+\pi^-)_1$ (GeV)', range: [0.448, 0.547]}
      y: {variable: sig_ks2_mass, label: '$M(\pi^+\pi^-)_2$ (GeV)', range: [0.448, 0.547]}
      regions:
        signal region: [[&peak [0.4856, 0.5096], *peak]]
        sideband 1:
          [[&low [0.4536, 0.4776], *peak], [&high [0.5176, 0.5416], *peak], [*peak, *low], [*peak, *high]]
        sideband 2: [[*low, *low], [*low, *high], [*high, *low], [*high, *high]]

published: {from: ../../resources/published/dp_kskspi.yaml}
