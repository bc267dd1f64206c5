"""Amplitudes that might be added to a model."""

import pydantic
from pydantic import NonNegativeInt

from charmtag.amplitude.building.enumeration import allowed_chains
from charmtag.amplitude.lineshapes.catalogue import Resonances
from charmtag.amplitude.model.blocks import Wave
from charmtag.amplitude.model.schema import Model
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.physics.resonances import listed
from charmtag.settings.documents import Settings, Tree, first_fault


class Candidates(Settings):
    """Some `amplitudes`, and `every_chain_of` some resonances that the model lacks so far.

    `resonances` are those that neither the model nor the PDG has. `final_states` say into what a
    resonance may decay, such as "pi+ pi-". A vertex takes its lowest wave, and all others up to the
    `highest_wave`.
    """

    resonances: Resonances = {}
    amplitudes: dict[str, Wave] = {}
    every_chain_of: list[str] = []
    final_states: dict[str, list[str]] = {}
    highest_wave: NonNegativeInt = 2

    def waves_for(self, model: Model) -> dict[str, Wave]:
        """Return all candidates by their names. An enumerated one has its chain for a name."""
        if not self.every_chain_of:
            return self.amplitudes
        for name in self.final_states:
            require_known(("final_states", name), "resonance", name, self.every_chain_of)
        whole = self._joined(model, self.amplitudes, self.every_chain_of)
        chains = checked_at(
            ("every_chain_of",),
            allowed_chains,
            *(whole, self.every_chain_of, self.final_states, self.highest_wave),
        )
        return self.amplitudes | {chain: Wave(chain=chain) for chain in chains}

    def added_to(self, model: Model) -> Model:
        """Return the model with every candidate, at a coupling of zero."""
        return self._joined(model, self.waves_for(model), [])

    def _joined(self, model: Model, waves: dict[str, Wave], named: list[str]) -> Model:
        tree: Tree = model.model_dump()
        for key, added in (("resonances", self.resonances), ("amplitudes", waves)):
            for name in added.keys() & tree[key].keys():
                raise SettingError((key, name), "the model has this name; choose another")
        tree["resonances"] |= self.resonances
        for name in (name for name in named if name not in tree["resonances"]):
            if listed(name) is None:
                raise SettingError(
                    ("every_chain_of",), f"the PDG has no '{name}'; add it under resonances"
                )
            tree["resonances"][name] = {}
        tree["amplitudes"] |= {
            name: dict(wave) | {"magnitude": 0, "phase": 0} for name, wave in waves.items()
        }
        try:
            return Model.model_validate(tree)
        except pydantic.ValidationError as error:
            raise first_fault(error, "the PDG does not list this; add it") from None
