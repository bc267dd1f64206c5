# ds_kkpipi0 on ntuples in a BOSS-like layout: a tree for each single tag, one tree of double
# tags with a mode branch, momenta in MeV as matrices [n][4] with the energy last.
analyses:
  ds_kkpipi0:
    ntuples:
      files_per_job: 1
      data:
        files: ntuples/data_*.root
        single_tags:
          - &ks_k
            tree: KsK
            unit: MeV
            missing: [-999]
            charge: -charm  # +1 for the tag as written, a Ds-
            weight: wgt
            columns: &tag
              run: run
              event: evt
              energy: Ecms / 1000
              mode: 400
              tag_candidate: itag
              tag_mass: mDs / 1000
              tag_mrec: mRec / 1000
              tag_pion_p: pMinPi / 1000
              tag_ks_mass: mKs / 1000
              tag_ks_chi2: chiKs
              tag_ks_flight: lKs
              tag_eta_mass: mEta / 1000
              tag_eta_chi2: chiEta
          - &k_k_pi {<<: *ks_k, tree: KKPi, columns: {<<: *tag, mode: 401}}
          - &pi_eta {<<: *ks_k, tree: PiEta, columns: {<<: *tag, mode: 440}}
          - &k_pi_pi
            <<: *ks_k
            tree: KPiPi
            columns: {<<: *tag, mode: 502}
            vectors: &tag_vectors
              tag1: {px: "tagp4[0][0]", py: "tagp4[0][1]", pz: "tagp4[0][2]", e: "tagp4[0][3]"}
              tag2: {px: "tagp4[1][0]", py: "tagp4[1][1]", pz: "tagp4[1][2]", e: "tagp4[1][3]"}
              tag3: {px: "tagp4[2][0]", py: "tagp4[2][1]", pz: "tagp4[2][2]", e: "tagp4[2][3]"}
        double_tags: &double
          tree: DT
          unit: MeV
          missing: [-999]  # a failed fit's 9999 stays, since it must rank as the worst
          charge: -charm
          weight: wgt
          daughters:  # after the 2C fit, for the amplitude analysis
            - {px: "p4[0][0]", py: "p4[0][1]", pz: "p4[0][2]", e: "p4[0][3]"}
            - {px: "p4[1][0]", py: "p4[1][1]", pz: "p4[1][2]", e: "p4[1][3]"}
            - {px: "p4[2][0]", py: "p4[2][1]", pz: "p4[2][2]", e: "p4[2][3]"}
            - {px: "p4[3][0]", py: "p4[3][1]", pz: "p4[3][2]", e: "p4[3][3]"}
          columns: &pair
            <<: *tag
            mode: mode
            sig_mass: mSig / 1000
            sig_mrec: mRecSig / 1000
            sig_pion_p: pMinPiSig / 1000
            sig_pi0_mass: mPi0 / 1000
            sig_pi0_chi2: chiPi0
            tag_vertex_chi2: chiVtx
            sig_vertex_chi2: chiVtxSig
            chi2_c1: chi2[0]
            chi2_c2: chi2[1]
            chi2_c3: chi2[2]
            chi2_c1_moved_pi0: chi2[3]
          vectors: &pair_vectors
            <<: *tag_vectors
            sig1: {px: "rawp4[0][0]", py: "rawp4[0][1]", pz: "rawp4[0][2]", e: "rawp4[0][3]"}
            sig2: {px: "rawp4[1][0]", py: "rawp4[1][1]", pz: "rawp4[1][2]", e: "rawp4[1][3]"}
            sig3: {px: "rawp4[2][0]", py: "rawp4[2][1]", pz: "rawp4[2][2]", e: "rawp4[2][3]"}
            sig4: {px: "rawp4[3][0]", py: "rawp4[3][1]", pz: "rawp4[3][2]", e: "rawp4[3][3]"}
            sig_gamma1: {px: "gam[0][0]", py: "gam[0][1]", pz: "gam[0][2]", e: "gam[0][3]"}
            tag_gamma1: {px: "gam[1][0]", py: "gam[1][1]", pz: "gam[1][2]", e: "gam[1][3]"}
            tag_gamma2: {px: "gam[2][0]", py: "gam[2][1]", pz: "gam[2][2]", e: "gam[2][3]"}
            c2_photon: {px: Gammapx, py: Gammapy, pz: Gammapz, mass: 0}

      inclusive_mc: &mc
        files: ntuples/inclusive_mc_*.root
        single_tags:
          - <<: *ks_k
            columns: &true_tag
              <<: *tag
              tag_matched: match
              tag_decay: where(isDToKsPi, decay("D- -> K_S0 pi-"), 0)
          - {<<: *k_k_pi, columns: {<<: *true_tag, mode: 401}}
          - {<<: *pi_eta, columns: {<<: *true_tag, mode: 440}}
          - {<<: *k_pi_pi, columns: {<<: *true_tag, mode: 502}}
        double_tags: &true_double
          <<: *double
          columns: {<<: *pair, sig_matched: matchSig, tag_generated: isTag}
        generated:
          tree: Gen
          columns: {energy: Ecms / 1000, mode: mode, count: nGen}

      signal_mc:
        <<: *mc
        files: ntuples/signal_mc_*.root
        double_tags:
          <<: *true_double
          generator_density: genPdf
          vectors:
            <<: *pair_vectors
            true1: {px: "mcp4[0][0]", py: "mcp4[0][1]", pz: "mcp4[0][2]", e: "mcp4[0][3]"}
            true2: {px: "mcp4[1][0]", py: "mcp4[1][1]", pz: "mcp4[1][2]", e: "mcp4[1][3]"}
            true3: {px: "mcp4[2][0]", py: "mcp4[2][1]", pz: "mcp4[2][2]", e: "mcp4[2][3]"}
            true4: {px: "mcp4[3][0]", py: "mcp4[3][1]", pz: "mcp4[3][2]", e: "mcp4[3][3]"}
