"""Writing toy candidates as the ntuples that boss_ntuples.yaml describes."""

import awkward as ak
import numpy as np
import uproot

from charmtag.physics.topology import decay_code

TAG_TREES = {400: "KsK", 401: "KKPi", 440: "PiEta", 502: "KPiPi"}
IN_MEV = {
    "Ecms": "energy",
    "mDs": "tag_mass",
    "mRec": "tag_mrec",
    "pMinPi": "tag_pion_p",
    "mKs": "tag_ks_mass",
    "mEta": "tag_eta_mass",
    "mSig": "sig_mass",
    "mRecSig": "sig_mrec",
    "pMinPiSig": "sig_pion_p",
    "mPi0": "sig_pi0_mass",
    **{f"Gamma{axis}": f"c2_photon_{axis}" for axis in ("px", "py", "pz")},
}
AS_THEY_ARE = {
    "evt": "event",
    "itag": "tag_candidate",
    "mode": "mode",
    "wgt": "weight",
    "chiKs": "tag_ks_chi2",
    "lKs": "tag_ks_flight",
    "chiEta": "tag_eta_chi2",
    "chiPi0": "sig_pi0_chi2",
    "chiVtx": "tag_vertex_chi2",
    "chiVtxSig": "sig_vertex_chi2",
    "match": "tag_matched",
    "matchSig": "sig_matched",
    "isTag": "tag_generated",
    "genPdf": "generator_density",
    "nGen": "count",
}
MATRICES = {
    "tagp4": ["tag1", "tag2", "tag3"],
    "rawp4": ["sig1", "sig2", "sig3", "sig4"],
    "p4": ["fit2c_sig1", "fit2c_sig2", "fit2c_sig3", "fit2c_sig4"],
    "mcp4": ["true1", "true2", "true3", "true4"],
    "gam": ["sig_gamma1", "tag_gamma1", "tag_gamma2"],
}


def _with_sentinels(values):
    return np.nan_to_num(values, nan=-999, posinf=9999)


def _branches(table, is_mc):
    out = {
        name: _with_sentinels(1000 * table[key].astype(float))
        for name, key in IN_MEV.items()
        if key in table
    }
    for name, key in AS_THEY_ARE.items():
        if key in table:
            is_real = table[key].dtype.kind == "f"
            out[name] = _with_sentinels(table[key].astype(float if is_real else np.int32))
    for name, vectors in MATRICES.items():
        if f"{vectors[0]}_e" in table:
            rows = [
                [table[f"{vector}_{axis}"] for axis in ("px", "py", "pz", "e")]
                for vector in vectors
            ]
            out[name] = np.nan_to_num(1000 * np.array(rows, dtype=float).transpose(2, 0, 1))
    if "mcp4" in out:  # the tables mirror a conjugate's true momenta, and BOSS does not
        out["mcp4"][:, :, :3] *= table["charge"][:, None, None]
    if "run" in table:
        out |= {
            "run": table["run"] * (-1 if is_mc else 1),
            "charm": -table["charge"].astype(np.int32),
        }
    if "tag_decay" in table:
        out["isDToKsPi"] = (table["tag_decay"] == decay_code("D-", ["K_S0", "pi-"])).astype(
            np.int32
        )
    if "chi2_c1" in table:
        fits = np.stack(
            [table[f"chi2_{fit}"] for fit in ("c1", "c2", "c3", "c1_moved_pi0")], axis=1
        )
        out["chi2"] = ak.from_regular(ak.Array(_with_sentinels(fits.astype(float))))
    return out


def write_boss_file(path, candidates, is_mc, rows=slice(None)):
    with uproot.open(candidates) as source, uproot.recreate(path) as sink:

        def write(name, table):
            branches = _branches({key: values[rows] for key, values in table.items()}, is_mc)
            tree = sink.mktree(
                name, {key: ak.Array(values).type.content for key, values in branches.items()}
            )
            if len(branches["Ecms"]):
                tree.extend(branches)

        tags = source["single_tags"].arrays(library="np")
        for mode, name in TAG_TREES.items():
            write(name, {key: values[tags["mode"] == mode] for key, values in tags.items()})
        write("DT", source["double_tags"].arrays(library="np"))
        if is_mc:
            write("Gen", source["generated"].arrays(library="np"))
