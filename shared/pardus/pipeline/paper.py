"""Grouping a whole project by the paper's method, whose scores depend on every sighting."""

import io
from itertools import combinations

import numpy as np
from scipy import sparse

from pardus.arrays import Floats, Ints
from pardus.catalogue.tables import Project
from pardus.clustering.graph import cluster_graph
from pardus.clustering.paper import cluster_paper, silhouette_scores
from pardus.features.describe import Features
from pardus.pipeline.neighbourhood import Graph
from pardus.pipeline.segments import DESCRIBER
from pardus.pipeline.workspace import Workspace
from pardus.scoring.lnbnn import paper_scores

TOGETHER = 0.99


def scores_key(project_id: str) -> str:
    return f"{project_id}/scores/paper.npz"


def group_as_paper(workspace: Workspace, project: Project, graph: Graph) -> tuple[Ints, Floats]:
    """Return labels, and silhouettes scaled to run from 0 to 1. The score matrix is stored."""
    blobs = workspace.blobs
    features = [Features.from_bytes(blobs.get(s.features_key(DESCRIBER))) for s in graph.nodes]
    scores = paper_scores(features)
    matrix, ids = sparse.coo_array(scores), np.array([sighting.id for sighting in graph.nodes])
    stored = io.BytesIO()
    np.savez(stored, query=ids[matrix.row], match=ids[matrix.col], score=matrix.data)
    blobs.put(scores_key(project.id), stored.getvalue())
    labels = _obey(graph, cluster_paper(scores, seed=project.seed))
    return labels, (silhouette_scores(scores, labels) + 1) / 2


def _obey(graph: Graph, labels: Ints) -> Ints:
    """Mend the paper's clusters where they go against a person, or join two animals in a frame."""
    must, cannot = labels[graph.must_link], labels[graph.cannot_link]
    if (must[:, 0] == must[:, 1]).all() and (cannot[:, 0] != cannot[:, 1]).all():
        return labels
    clusters = (np.flatnonzero(labels == label) for label in np.unique(labels))
    pairs = np.array([pair for nodes in clusters for pair in combinations(nodes, 2)], np.int64)
    return cluster_graph(
        len(labels),
        pairs.reshape(-1, 2),
        np.full(len(pairs), TOGETHER),
        must_link=graph.must_link,
        cannot_link=graph.cannot_link,
    )
