"""The Markov random field (section 3.2): three energy functions, and two ways to minimise them.

The energy of a labelling is each pixel's cost for its label, plus `potts` for each pair of
side-by-side pixels that differ. Spots are light here.
"""

from typing import NamedTuple

import cv2
import maxflow
import numpy as np

from pardus.arrays import Floats, Image, Mask

WHITE = 250
BELIEF_ROUNDS = 30


class Costs(NamedTuple):
    spot: Floats  # E¹
    ground: Floats  # E⁰


def intensity_costs(grey: Floats) -> Costs:
    """Function 1."""
    return Costs(WHITE - grey, grey)


def data_costs(image: Image, function: int) -> Costs:
    """Table 1."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    spot, ground = intensity_costs(grey)
    if function == 2:  # IL: the pixel is white once the image is cut to two levels
        return Costs(spot, ground * (grey >= 128))
    if function == 3:  # Ic: the pixel has a spot's colour, and not the blue of glare
        return Costs(spot, ground * (image[..., :2].max(axis=2) >= image[..., 2]))
    return Costs(spot, ground)


def graph_cut(costs: Costs, potts: float) -> Mask:
    """Return a labelling of the least energy."""
    graph = maxflow.Graph[float](costs.spot.size, 2 * costs.spot.size)
    nodes = graph.add_grid_nodes(costs.spot.shape)
    graph.add_grid_edges(nodes, potts, [[0, 0, 0], [0, 0, 1], [0, 1, 0]], symmetric=True)
    graph.add_grid_tedges(nodes, costs.spot, costs.ground)
    graph.maxflow()
    return np.asarray(graph.get_grid_segments(nodes))


def belief_propagation(costs: Costs, potts: float) -> Mask:
    """Return a labelling of low energy by loopy min-sum messages; on one row, of the least.

    With two labels a message is one number: how much less a spot costs than ground.
    """
    evidence = (costs.ground - costs.spot).astype(np.float32)
    down, up, right, left = messages = np.zeros((4, *evidence.shape), np.float32)
    for _ in range(BELIEF_ROUNDS):
        belief = evidence + messages.sum(axis=0)
        down[1:], up[:-1] = (belief - up)[:-1], (belief - down)[1:]
        right[:, 1:], left[:, :-1] = (belief - left)[:, :-1], (belief - right)[:, 1:]
        messages.clip(-potts, potts, out=messages)
    return np.asarray(evidence + messages.sum(axis=0) > 0)
