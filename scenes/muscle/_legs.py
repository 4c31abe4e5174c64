"""Part the built-in body's lumped leg into a right one and a left one."""

import copy
from pathlib import Path
from xml.etree import ElementTree

from ._anatomy import SIDES

NAMING = ("name", "joint", "objname", "geom2", "body2")  # attributes that hold a part's name
# What two legs have twice as much of as one. Contacts are set as accelerations, and halve by
# themselves with the foot's mass.
EXTENSIVE = ("mass", "diaginertia", "force", "stiffness", "damping", "armature")
HIP_OFFSET = 0.0835  # m to either side, which changes nothing in the plane


def two_legged() -> str:
    """The MJCF of jumper.xml with two legs, each with half the mass and strength of its one."""
    root = ElementTree.parse(Path(__file__).with_name("jumper.xml")).getroot()
    (thigh,) = root.findall(".//body[@name='thigh']")
    bodies = [thigh, *root.findall(".//body[@childclass='fibre']")]
    parts = {part.attrib["name"] for body in bodies for part in body.iterfind(".//*[@name]")}
    users = [
        element
        for element in root.findall("./*/*")
        if element.tag != "body"
        and any(part.get(key) in parts for part in element.iter() for key in NAMING[1:])
    ]
    parents = {child: parent for parent in root.iter() for child in parent}
    for lumped in [*bodies, *users]:
        parents[lumped].remove(lumped)
    for side, offset in zip(SIDES, (-HIP_OFFSET, HIP_OFFSET), strict=True):
        thigh.set("pos", f"0 {offset} 0")
        for lumped in [*bodies, *users]:
            parents[lumped].append(_halved(copy.deepcopy(lumped), side))
    for default in root.findall("./default/default"):
        _halved(default, "")
    _let_it_travel(root)
    return ElementTree.tostring(root, encoding="unicode")


def _let_it_travel(root: ElementTree.Element) -> None:
    """For videos: an endless floor, and a camera that goes with the body."""
    (world,), (camera,) = root.findall("worldbody"), root.findall("worldbody/camera")
    (floor,), (trunk,) = world.findall("geom"), world.findall("body[@name='trunk']")
    floor.set("size", "0 0 1")
    camera.attrib |= {"mode": "track", "pos": "0 -3.4 0.1"}
    world.remove(camera)
    trunk.append(camera)


def _halved(element: ElementTree.Element, side: str) -> ElementTree.Element:
    for part in element.iter():
        for key, text in part.items():
            if key in NAMING:
                part.set(key, text + side)
            elif key in EXTENSIVE:
                part.set(key, " ".join(str(float(number) / 2) for number in text.split()))
    return element
