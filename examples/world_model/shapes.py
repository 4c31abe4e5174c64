"""The object field: signed distance from one depth image, and a gate that joins the scene's fields.

Lengths are in metres, in a frame that has z up from the table and x along the image's rows.
"""

from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import optax
from episodes import Episode, stacked
from nets import Batch, Weights, apply, each, networks, train

import evo

OWNERS = ("object", "tool", "table")
TRAINING_CAMERAS, TEST_CAMERA = ("front", "top", "wrist"), "side"
CLOUD, QUERIES, CODE = 64, 32, 48  # points seen, points trained on at once, and a code's numbers
FEWEST_PIXELS = 3
NEAR = 0.01  # m from a surface


def views(episodes: list[Episode], cameras: Sequence[str]) -> Batch:
    """An example for each image: what it shows of the object and the tool, and the truth."""
    model, rng = evo.builtin_scene("tabletop").Tabletop().model, np.random.default_rng(0)
    return stacked([view for own in episodes for view in _views(model, own, cameras, rng)])


def _views(
    model: mujoco.MjModel, episode: Episode, cameras: Sequence[str], rng: np.random.Generator
) -> Iterator[Batch]:
    data, geoms = mujoco.MjData(model), episode["sdf_geoms"]  # the object's, then the tool's
    for frame, sample in enumerate(np.searchsorted(episode["time"], episode["image_time"])):
        data.qpos = episode["qpos"][sample]
        mujoco.mj_forward(model, data)
        centres, axes = data.geom_xpos[geoms], data.geom_xmat[geoms].reshape(-1, 3, 3)
        points = centres[:, None] + episode["sdf_points"] @ axes.mT
        truth = {"distances": episode["sdf_distances"], "owners": _owners(episode, centres, points)}
        for camera in (model.camera(name).id for name in cameras):
            depth = episode["depth"][frame, camera]
            ids, kinds = episode["segmentation"][frame, camera].transpose(2, 0, 1)
            lens = data.cam_xmat[camera].reshape(3, 3)
            turn = np.column_stack([lens[:, 0], np.cross([0, 0, 1], lens[:, 0]), [0, 0, 1]])
            focal = len(depth) / 2 / np.tan(np.radians(model.cam_fovy[camera]) / 2)  # pixels
            clouds, visible = [], []
            for geom in geoms:
                pixels = np.argwhere((ids == geom) & (kinds == int(mujoco.mjtObj.mjOBJ_GEOM)))
                visible.append(len(pixels) >= FEWEST_PIXELS)
                row, column = np.resize(rng.permutation(pixels), (CLOUD, 2)).T
                down, right = (np.array([row, column]) + 0.5 - len(depth) / 2) / focal
                rays = np.column_stack([right, -down, -np.ones(CLOUD)]) @ lens.T
                clouds.append(data.cam_xpos[camera] + depth[row, column, None] * rays)
            yield truth | {"clouds": clouds @ turn, "visible": visible, "points": points @ turn}


def _owners(episode: Episode, centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whose surface is nearest to each sample, or -1 if the files do not settle it."""
    radii = np.linalg.norm(episode["geom_size"][episode["sdf_geoms"]], axis=1)
    # From a sphere around each: exact for the tool, and for the object the least that it can be.
    distances = np.linalg.norm(points - centres[:, None, None], axis=-1) - radii[:, None, None]
    distances[0, 0] = episode["sdf_distances"][0]
    owners = np.concatenate([distances, points[None, ..., 2]]).argmin(axis=0)
    owners[1, owners[1] == 0] = -1
    return owners


def field(weights: Weights, cloud: jax.Array, points: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Signed distance at the points, and its expected error, for the object in the cloud."""
    middle = cloud.mean(axis=0)
    size = jnp.sqrt(((cloud - middle) ** 2).sum(axis=1).mean()) + 0.003
    heights = jnp.column_stack([cloud[:, 2] / 0.03, jnp.full(len(cloud), jnp.log(size / 0.02))])
    features = apply(weights["point"], jnp.hstack([(cloud - middle) / size, heights]))
    code = apply(weights["code"], jnp.concatenate([features.max(axis=0), features.mean(axis=0)]))
    # The network corrects a sphere's field, so the distance keeps growing far from the samples.
    offsets = (points - middle) / size - code[:3]
    reach = jnp.sqrt((offsets**2).sum(axis=1, keepdims=True) + 1e-6)
    query = [offsets / jnp.maximum(1, reach / 3), offsets / reach, jnp.tile(code, (len(points), 1))]
    correction, doubt = apply(weights["field"], jnp.hstack(query)).T
    return size * (reach[:, 0] - 1.2 - correction), 0.002 * jnp.exp(doubt)


def scene(weights: Weights, view: Batch, points: jax.Array) -> Batch:
    """The scene's signed distance and its expected error, and the gate's log-odds of each owner."""
    distances, errors = jax.vmap(field, (None, 0, None))(weights, view["clouds"], points)
    distances = jnp.vstack([distances, points[:, 2]])  # the table is the plane z = 0
    errors = jnp.vstack([errors, jnp.full(len(points), 1e-4)])
    distances, errors = jax.lax.stop_gradient((distances, errors))
    features = jnp.stack([jnp.arcsinh(distances / NEAR), jnp.log(errors / 0.002)], axis=-1)
    odds = apply(weights["gate"], features)[..., 0] - distances / 0.001
    odds = jnp.where(jnp.append(view["visible"], True)[:, None], odds, -1e4)
    shares = jax.nn.softmax(odds, axis=0)
    mixed = {"distance": (shares * distances).sum(axis=0), "error": (shares * errors).sum(axis=0)}
    return mixed | {"odds": odds.T}


def _varied(view: Batch, key: jax.Array) -> Batch:
    """Some of a view's samples, with the whole turned, scaled and perhaps mirrored."""
    turn, scale, mirror, start = jax.random.uniform(key, (4,), minval=-1)
    cos, sin, side = jnp.cos(0.4 * turn), jnp.sin(0.4 * turn), jnp.where(mirror < 0, -1, 1)
    matrix = (1 + 0.1 * scale) * jnp.array([[side * cos, side * sin, 0], [-sin, cos, 0], [0, 0, 1]])
    count = view["owners"].shape[1]
    chosen = (jnp.arange(QUERIES) + (count * start).astype(int)) % count
    return view | {
        "clouds": view["clouds"] @ matrix,
        "points": view["points"][:, chosen] @ matrix,
        "distances": view["distances"][:, chosen] * (1 + 0.1 * scale),
        "owners": view["owners"][:, chosen],
    }


def _own_fields(weights: Weights, view: Batch) -> tuple[jax.Array, jax.Array]:
    return jax.vmap(field, (None, 0, 0))(weights, view["clouds"], view["points"])


def _field_loss(weights: Weights, view: Batch, key: jax.Array) -> jax.Array:
    view = _varied(view, key)
    distances, errors = _own_fields(weights, view)
    misses = jnp.abs(distances - view["distances"])
    surprise = jax.lax.stop_gradient(misses) / errors + jnp.log(errors)  # Laplace's distribution
    return (view["visible"][:, None] * (misses / 0.002 + 0.2 * surprise)).mean()


def _gate_loss(weights: Weights, view: Batch, key: jax.Array) -> jax.Array:
    view = _varied(view, key)
    owners, odds = (
        view["owners"].ravel(),
        scene(weights, view, view["points"].reshape(-1, 3))["odds"],
    )
    losses = optax.softmax_cross_entropy_with_integer_labels(odds, owners.clip(0))
    return (losses * (owners >= 0) * view["visible"].all()).mean()


def fit(episodes: list[Episode], steps: int, seed: int) -> Weights:
    """Train the field, and then the gate."""
    data = views(episodes, TRAINING_CAMERAS)
    widths = {"point": (5, 48, 64), "code": (128, 128, CODE), "field": (6 + CODE, 96, 96, 96, 2)}
    fields = train(_field_loss, networks(seed, **widths), data, steps, 32, seed)

    def loss(gate: Weights, view: Batch, key: jax.Array) -> jax.Array:
        return _gate_loss(fields | gate, view, key)

    return fields | train(loss, networks(seed, gate=(2, 32, 1)), data, 1 + steps // 20, 32, seed)


def score(weights: Weights, data: Batch) -> dict[str, float]:
    """The object's field near its surface, and the gate around both the object and the tool."""
    distances, errors = (own[:, 0] for own in each(_own_fields, weights, data))
    truth = data["distances"][:, 0]
    near = (np.abs(truth) < NEAR) & data["visible"][:, :1]
    misses = np.abs(distances - truth)[near]
    odds = each(lambda own, one: scene(own, one, one["points"].reshape(-1, 3)), weights, data)[
        "odds"
    ]
    owners = data["owners"].reshape(len(odds), -1)
    return {
        "signed distance: mean error near the surface (mm)": 1000 * misses.mean(),
        "signed distance: the error that it expects (mm)": 1000 * errors[near].mean(),
        "gate: share of points with the right owner": (odds.argmax(-1) == owners)[
            owners >= 0
        ].mean(),
    }
