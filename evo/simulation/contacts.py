"""Set the sliding friction of a geom's contacts, and nothing else about any contact.

MuJoCo keeps no friction for a contact, unless the model declares it as a `<pair>`. It takes every
parameter from the geom of higher priority, or else mixes the two geoms', with the larger friction.
So a geom's own coefficient may not count, and a higher priority would bring its `condim` and
softness along.
"""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch

from evo.core import Array
from evo.errors import InputError

SURFACE_FIELDS = ("priority", "condim", "friction", "solref", "solimp", "adhesion")
TWO_BALLS = """<mujoco><worldbody>
  <geom size="1"/><body pos="0 0 1"><freejoint/><geom size="1"/></body>
</worldbody></mujoco>"""
FARTHEST = 1e3  # m at which two geoms' distance is still measured


class Contact(NamedTuple):
    """The parameters that MuJoCo gives a contact between two geoms."""

    sliding: float
    condim: int
    spin_and_roll: tuple[float, float]
    solref: tuple[float, ...]
    solimp: tuple[float, ...]
    adhesion: float


class Share(NamedTuple):
    """A friction for one geom to carry: the largest given to `geoms`, or else the contact's own."""

    geoms: frozenset[int]
    own: float


class Contacts:
    """The contacts that a model can make. Flexes are numbered after the geoms."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._fields = {
            name: np.concatenate([getattr(model, f"geom_{name}"), getattr(model, f"flex_{name}")])
            for name in (*SURFACE_FIELDS, "contype", "conaffinity")
        }
        surfaces = np.column_stack([self._fields[name] for name in SURFACE_FIELDS])
        self._surface = np.unique(surfaces, axis=0, return_inverse=True)[1].ravel().tolist()
        self._mixes: dict[frozenset[int], Contact] = {}
        self._partners: dict[int, dict[int, Contact]] = {}
        self._larger_holds = model.opt.fricmix == mujoco.mjtFricMix.mjFRICMIX_MAX
        self._probe = mujoco.MjModel.from_xml_string(TWO_BALLS)
        self._probe.opt.fricmix, self._probe.opt.solmix = model.opt.fricmix, model.opt.solmix
        self._probed = mujoco.MjData(self._probe)

    def partners(self, geom: int) -> dict[int, Contact]:
        """Whatever can touch a geom without a `<pair>`, and the contact that they would make."""
        if geom not in self._partners:
            self._partners[geom] = {
                other: self._mix(geom, other) for other in self._colliders(geom)
            }
        return self._partners[geom]

    def pairs(self, geom: int) -> dict[int, int]:
        """The geom's `<pair>`s, by the other geom."""
        ends = np.column_stack([self._model.pair_geom1, self._model.pair_geom2])
        return {int(ends[i, 1 - side]): int(i) for i, side in np.argwhere(ends == geom)}

    def _colliders(self, geom: int) -> list[int]:
        model, kind, affinity = self._model, self._fields["contype"], self._fields["conaffinity"]
        bodies = model.geom_bodyid
        welds = model.body_weldid[bodies]
        parents, moves = model.body_weldid[model.body_parentid[welds]], model.body_dofnum[welds] > 0
        apart = (welds != welds[geom]) & (moves | moves[geom])
        if welds[geom] and not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT:
            apart &= (welds == 0) | ((parents != welds[geom]) & (welds != parents[geom]))
        signatures = (np.minimum(bodies, bodies[geom]) << 16) + np.maximum(bodies, bodies[geom])
        apart &= ~np.isin(signatures, model.exclude_signature)
        apart[list(self.pairs(geom))] = False
        compatible = (kind[geom] & affinity) | (affinity[geom] & kind) != 0
        return np.flatnonzero(
            compatible & np.append(apart, [True] * model.nflex).astype(bool)
        ).tolist()

    def _mix(self, first: int, second: int) -> Contact:
        """MuJoCo's own answer, from two balls with these surfaces."""
        key = frozenset((self._surface[first], self._surface[second]))
        if key not in self._mixes:
            for name in SURFACE_FIELDS:
                getattr(self._probe, f"geom_{name}")[:] = self._fields[name][[first, second]]
            mujoco.mj_setConst(self._probe, self._probed)
            mujoco.mj_collision(self._probe, self._probed)
            found = self._probed.contact[0]
            sliding, _, spin, roll, _ = found.friction.tolist()
            softness = tuple(found.solref), tuple(found.solimp)
            self._mixes[key] = Contact(sliding, found.dim, (spin, roll), *softness, found.adhesion)
        return self._mixes[key]

    def nominal_friction(self, geom: int) -> float | None:
        """The sliding friction of a geom's contacts, or None if none of them has any.

        Where they differ, it is that of the contact with whatever is nearest at the start.
        """
        model = self._model
        frictions = {other: c.sliding for other, c in self.partners(geom).items() if c.condim > 1}
        for other, pair in self.pairs(geom).items():
            if model.pair_dim[pair] > 1:
                frictions[other] = float(model.pair_friction[pair, 0])
        if not frictions or model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE:
            return None
        if len(set(frictions.values())) == 1:
            return frictions.popitem()[1]
        data = mujoco.MjData(model)
        if model.nkey:
            mujoco.mj_resetDataKeyframe(model, data, 0)
        mujoco.mj_kinematics(model, data)

        def gap(other: int) -> float:
            if other >= model.ngeom:
                return math.inf
            return mujoco.mj_geomDistance(model, data, geom, other, FARTHEST, None)

        return frictions[min(frictions, key=gap)]

    def can_set_friction(self, geoms: Collection[int]) -> bool:
        """Whether `set_friction` can do these geoms without further `<pair>`s."""
        return self._can_take_priority(geoms) or self._shares(geoms) is not None

    def set_friction(self, batch: Batch, frictions: Mapping[int, Array]) -> None:
        """Give each geom's contacts a friction in each simulation. NaN stands for their own.

        Between two of these geoms, the larger friction holds.
        """

        def largest(geoms: Collection[int], own: float) -> Array:
            given = [np.nan_to_num(frictions[edited], nan=own) for edited in geoms]
            return np.max(given or [np.full(batch.nsim, own)], axis=0)

        if self._can_take_priority(frictions):
            for geom, friction in frictions.items():
                self._take_priority(batch, geom, friction)
        elif (shares := self._shares(frictions)) is not None:
            for geom, share in shares.items():
                batch.expand("geom_friction")[:, geom, 0] = largest(*share)
        else:
            names = ", ".join(repr(self._model.geom(geom).name or geom) for geom in frictions)
            raise InputError(
                f"MuJoCo cannot set the friction of {names} without changing other contacts too. "
                "Declare those contacts in the model, as <contact><pair geom1=... geom2=.../>."
            )
        for geom in frictions:
            for other, pair in self.pairs(geom).items():
                along, across = self._model.pair_friction[pair, :2]
                friction = largest({geom, other} & frictions.keys(), along)
                stretched = across * (friction / along) if along and along != across else friction
                batch.expand("pair_friction")[:, pair, :2] = np.column_stack([friction, stretched])

    def _can_take_priority(self, geoms: Collection[int]) -> bool:
        """Whether each geom's contacts differ in sliding friction at most.

        Two that touch would tie, and then mix their frictions and add their adhesions. Each must
        also have one friction of its own to put up against the other's.
        """
        for partners in map(self.partners, geoms):
            contacts = set(partners.values())
            if len({contact._replace(sliding=0) for contact in contacts}) > 1:
                return False
            if any(edited in partners for edited in geoms) and (
                len(contacts) > 1 or contacts.pop().adhesion or not self._larger_holds
            ):
                return False
        return True

    def _take_priority(self, batch: Batch, geom: int, friction: Array) -> None:
        """Let a geom decide its contacts, with the parameters that they had."""
        contacts = list(set(self.partners(geom).values()))
        if len(contacts) == 1:
            friction = np.nan_to_num(friction, nan=contacts[0].sliding)
        given = ~np.isnan(friction)
        for contact in contacts[:1]:
            batch.expand("geom_priority")[given, geom] = self._fields["priority"].max() + 1
            batch.expand("geom_friction")[given, geom, 0] = friction[given]
            batch.expand("geom_friction")[given, geom, 1:] = contact.spin_and_roll
            for name in ("condim", "solref", "solimp", "adhesion"):
                if not np.array_equal(self._fields[name][geom], getattr(contact, name)):
                    batch.expand(f"geom_{name}")[given, geom] = getattr(contact, name)

    def _shares(self, geoms: Collection[int]) -> dict[int, Share] | None:
        """Geom frictions whose maxima are the wanted ones, or None if there are none.

        A geom whose contacts all want one friction carries it, as a foot does on the floor. Any
        other, such as that floor, gets zero and leaves each contact to its partner.
        """
        priority, edited = self._fields["priority"], frozenset(geoms)

        def wanted(geom: int) -> dict[int, Share]:
            return {
                other: Share(edited & {geom, other}, contact.sliding)
                for other, contact in self.partners(geom).items()
                if contact.condim > 1 and priority[geom] >= priority[other]
            }

        if not self._larger_holds or self._model.nflex:
            return None
        shares = {}
        for geom in edited.union(*map(self.partners, edited)):
            own = wanted(geom)
            if not any(share.geoms for share in own.values()):
                continue
            if len(set(own.values())) == 1:
                shares[geom] = own.popitem()[1]
                continue
            shares[geom] = Share(frozenset(), 0.0)
            for other, share in own.items():
                if priority[other] < priority[geom] or set(wanted(other).values()) != {share}:
                    return None
                shares[other] = share
        return shares

    def add_pairs(self, spec: mujoco.MjSpec, geoms: Collection[int]) -> None:
        """Declare the contacts of these geoms' bodies in the model's spec, just as they are.

        Whole bodies keep the contacts in their order, and so the results to the last digit.
        """
        model = self._model
        siblings = np.flatnonzero(np.isin(model.geom_bodyid, model.geom_bodyid[list(geoms)]))
        found = {
            (min(geom, other), max(geom, other)): contact
            for geom in siblings.tolist()
            for other, contact in self.partners(geom).items()
            if other < model.ngeom
        }
        for geom in spec.geoms:
            geom.name = geom.name or f"unnamed {geom.id}"
        names = {geom.id: geom.name for geom in spec.geoms}
        for (first, second), contact in sorted(found.items()):
            spin, roll = contact.spin_and_roll
            pair = spec.add_pair(geomname1=names[first], geomname2=names[second])
            pair.friction = contact.sliding, contact.sliding, spin, roll, roll
            pair.condim, pair.adhesion = contact.condim, contact.adhesion
            pair.solref, pair.solimp = contact.solref, contact.solimp
            pair.solreffriction = 0, 0
            pair.margin = model.geom_margin[[first, second]].sum()
            pair.gap = model.geom_gap[[first, second]].sum()


@lru_cache(maxsize=8)
def contacts_of(model: mujoco.MjModel) -> Contacts:
    """A model's contacts, worked out once for all its batches."""
    return Contacts(model)
