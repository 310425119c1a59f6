"""Accuracy against questions, with the true labels answering: `questions [PLOT.svg]`."""

import csv
import shutil
import sys
import tempfile
from collections import defaultdict
from itertools import islice, zip_longest
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import select

from benchmarks.common import DATA
from benchmarks.sets import identified
from pardus.catalogue.queries import rows
from pardus.catalogue.tables import Pair, Sighting
from pardus.errors import Conflict
from pardus.evaluation import measure
from pardus.photos.files import STORE_NAME
from pardus.pipeline.workspace import LOCAL_PROJECT, Workspace
from pardus.review.decisions import answer
from pardus.review.questions import next_questions

SETS = "tigers", "nyala"
STEP, GOAL = 5, 0.95


class Oracle:
    """Knows the flank of each photo's largest sighting, and cannot tell any other."""

    def __init__(self, workspace, name):
        self.workspace = workspace
        with (DATA / name / "labels.csv").open() as file:
            self.labels = {row["image"]: row["identity"] for row in csv.DictReader(file)}
        with workspace.reading() as db:
            largest = {row.image: row.sighting_id for row in reversed(rows(db, LOCAL_PROJECT))}
        self.sightings = [largest[image] for image in self.labels]
        self.truth = dict(zip(self.sightings, self.labels.values(), strict=True))

    def say(self, first, second, kind="merge"):
        one, other = self.truth.get(first), self.truth.get(second)
        known = one and other and kind != "link"
        verdict = "unsure" if not known else "same" if one == other else "different"
        try:
            answer(self.workspace, LOCAL_PROJECT, first, second, verdict, who="labels")
        except Conflict:  # The labels contradict a shared frame.
            answer(self.workspace, LOCAL_PROJECT, first, second, "unsure", who="labels")
        return verdict

    def score(self):
        with self.workspace.reading() as db:
            flanks = dict(db.execute(select(Sighting.id, Sighting.flank_id)).all())
        found = (flanks.get(s) or (i,) for i, s in enumerate(self.sightings))
        return measure(self.labels.values(), found)


def queue(oracle):
    """As the page does, keep the next question ready while this one is answered."""
    shown = []
    while True:
        with oracle.workspace.reading() as db:
            ready = next_questions(db, LOCAL_PROJECT, 1, besides=shown[:2])
            ready = [(q.first_id, q.second_id, q.kind) for q in ready]
        if shown:
            yield oracle.say(*shown)
        elif not ready:
            return
        shown = ready[0] if ready else []


def top_matches(oracle):
    """Each photo's best match, then each one's second best, and so on, less what is settled."""
    matches, same, different = defaultdict(list), DisjointSet(), []
    with oracle.workspace.reading() as db:
        query = select(Pair.first_id, Pair.second_id)
        for a, b in db.execute(query.order_by(Pair.probability.desc(), *query.selected_columns)):
            matches[a].append((a, b))
            matches[b].append((b, a))
            same.add(a)
            same.add(b)
    turns = zip_longest(*(matches[sighting] for sighting in oracle.sightings))
    for a, b in (pair for turn in turns for pair in turn if pair):
        groups = {same[a], same[b]}
        if len(groups) == 2 and not any({same[x], same[y]} == groups for x, y in different):
            verdict = oracle.say(a, b)
            if verdict == "same":
                same.merge(a, b)
            else:
                different.append((a, b))
            yield verdict


def curve(result, name, strategy):
    """Return the evaluation at every STEP questions, up to one question a photo."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(result / STORE_NAME, folder)
        oracle = Oracle(Workspace.local(Path(folder)), name)
        points, asked = {0: oracle.score()}, 0
        for asked, _ in enumerate(islice(strategy(oracle), len(oracle.labels)), 1):
            if asked % STEP == 0:
                points[asked] = oracle.score()
        return points | {asked: oracle.score()}


def plot(curves, path):
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    figure, axes = plt.subplots(1, len(curves), figsize=(8, 3), layout="constrained")
    for axis, (name, lines) in zip(axes, curves.items(), strict=True):
        for (label, points), style in zip(lines.items(), ("C1-", "C7--"), strict=True):
            axis.plot(list(points), [point.ami for point in points.values()], style, label=label)
        axis.set(title=name, xlabel="questions answered", ylabel="AMI", xlim=0)
        axis.spines[["top", "right"]].set_visible(False)
    axes[0].legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def report(name, label, points):
    half = max(asked for asked in points if asked <= points[0].photos / 2)
    reached = next((asked for asked in points if points[asked].ami >= GOAL), "never")
    print(f"{name}, {label}: AMI {GOAL} at {reached}; {points[0].true_count} true flanks")
    for asked in (0, half, max(points)):
        point = points[asked]
        print(f"{asked:6} questions: AMI {point.ami:.3f}, {point.found_count} flanks", flush=True)


if __name__ == "__main__":
    curves = defaultdict(dict)
    for name in SETS:
        result = identified(name)
        for label, strategy in (("the queue", queue), ("top matches in turn", top_matches)):
            curves[name][label] = curve(result, name, strategy)
            report(name, label, curves[name][label])
    if len(sys.argv) > 1:
        plot(curves, sys.argv[1])
