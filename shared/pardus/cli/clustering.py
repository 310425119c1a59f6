"""`pardus cluster` and `pardus evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from pardus.cli.app import app
from pardus.errors import PardusError
from pardus.words import plural


@app.command()
def cluster(
    scores: Annotated[Path, typer.Argument(help="A square matrix; a row holds a query's scores.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    method: Annotated[
        Literal["graph", "paper", "plain", "spectral"],
        typer.Option(
            help="paper: Guo et al.'s adaptive k-medoids++ with verification. "
            "plain and spectral: their baselines, k-medoids++ and p-nn spectral."
        ),
    ] = "graph",
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")] = 0,
    k: Annotated[
        int | None, typer.Option("--k", min=1, help="Start from k clusters, with no search.")
    ] = None,
    verification: Annotated[
        bool | None,
        typer.Option(help="Merge clusters and move outliers afterwards.", show_default="for paper"),
    ] = None,
    p: Annotated[int, typer.Option("--p", min=1, help="Neighbours in the spectral graph.")] = 4,
) -> None:
    """Cluster any square score matrix, and write row,cluster in row order."""
    from pardus.clustering.graph import cluster_scores
    from pardus.clustering.paper import cluster_paper
    from pardus.clustering.similarity import checked_scores
    from pardus.exchange.matrix import read_matrix
    from pardus.exchange.tables import write_csv
    from pardus.storage.folder import write_whole

    if method == "graph" and (k is not None or verification is not None):
        raise PardusError("--k and --verification need --method paper, plain or spectral")
    if out.exists() and out.samefile(scores):
        raise PardusError("--out would overwrite the score matrix")
    matrix = checked_scores(read_matrix(scores))
    if method == "graph":
        labels = cluster_scores(matrix)
    else:
        labels = cluster_paper(
            matrix,
            seed=seed,
            algorithm="adaptive" if method == "paper" else method,
            k=k,
            verification=method == "paper" if verification is None else verification,
            p=p,
        )
    write_whole(out, write_csv(["row", "cluster"], enumerate(labels.tolist())))
    typer.echo(f"{len(labels)} rows in {len(set(labels))} clusters: {out}")


@app.command()
def evaluate(
    results: Annotated[Path, typer.Argument(metavar="DIR", help="The folder `identify` wrote.")],
    labels: Annotated[Path, typer.Option(help="A table with the columns image and identity.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the measures as JSON.")] = False,
) -> None:
    """Score a result against known identities."""
    from pardus import evaluation

    result = evaluation.evaluate(results, labels)
    if as_json:
        typer.echo(json.dumps(asdict(result), indent=2))
        return
    tallies = {"Correct": result.correct, "Partial": result.partial, "Incorrect": result.incorrect}
    lines = {
        "Photos scored": result.photos,
        "AMI": f"{result.ami:.4f}",
        "ARI": f"{result.ari:.4f}",
        "Pairwise precision": f"{result.precision:.4f}",
        "Pairwise recall": f"{result.recall:.4f}",
        **{
            f"{kind} groups": f"{t.groups} ({plural(t.photos, 'photo')})"
            for kind, t in tallies.items()
        },
        "Misplaced photos": result.misplaced,
        "Count error": f"{result.count_error:+} ({result.found_count} found, "
        f"{result.true_count} true)",
    }
    if result.unlabelled or result.missing:
        lines["Not scored"] = (
            f"{plural(result.unlabelled, 'photo')} with no identity, "
            f"{plural(result.missing, 'labelled photo')} not in the result"
        )
    for name, value in lines.items():
        typer.echo(f"{name:<20}{value}")
