"""Who is who: answering a question, merging, splitting and moving.

Each function takes `who`, and raises Contradiction unless `replace` is that error's token.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise, product

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import select

from pardus.catalogue.names import resolve
from pardus.catalogue.tables import ACTIVE, Action, Flank, Individual, Sighting
from pardus.errors import Conflict, PardusError
from pardus.pipeline.workspace import Workspace
from pardus.review.conflicts import Contradiction, touching
from pardus.review.ledger import Entry, Outcome, acting, called, choose, find, members
from pardus.survey.links import opposite

VERDICTS = {
    "same": "Same animal",
    "different": "Different animals",
    "unsure": "Can't tell",
    "linked": "Two sides of one animal",
    "unlinked": "Not the sides of one animal",
}
MAX_SPLIT = 5000
BUSY = "some of these photos are being processed; nothing was changed, so try again shortly"


def answer(
    workspace: Workspace,
    project_id: str,
    first_id: int,
    second_id: int,
    verdict: str,
    *,
    who: str,
    replace: str = "",
) -> Outcome:
    """Record a verdict on two sightings. Saying it twice records it once."""
    choose("verdict", verdict, VERDICTS)
    if first_id == second_id:
        raise PardusError("a decision is about two different sightings")
    with acting(workspace, project_id, "answer", who, replace) as entry:
        first, second = _matchable(entry, first_id), _matchable(entry, second_id)
        for said in touching(entry.db, [first_id]):
            if said.action_id and (said.who, said.verdict) == (who, verdict):
                action = entry.db.get_one(Action, said.action_id)
                if second_id in said.ends and action.kind == "answer":
                    entry.db.delete(entry.action)
                    return Outcome(action, first.flank.code if first.flank else "", [])
        which = f"{called(first.flank)} and {called(second.flank)}"
        if first.flank and first.flank is second.flank:
            which = f"two sightings of {called(first.flank)}"
        entry.say(f"{VERDICTS[verdict]}: {which}", first, second)
        if verdict in ("linked", "unlinked"):
            _link(entry, first, second, verdict)
        else:
            entry.claim([entry.decision(first, second, verdict)])
        return entry.finish(first)


def merge(
    workspace: Workspace, project_id: str, first: str, second: str, *, who: str, replace: str = ""
) -> Outcome:
    """Make two flanks (F codes) one coat, or two individuals (A codes) one animal.

    Individuals have their like sides merged and their opposite sides linked.
    """
    with acting(workspace, project_id, "merge", who, replace) as entry:
        (one, ones), (other, others) = _flanks(entry, first), _flanks(entry, second)
        if first[0].upper() != second[0].upper():
            raise PardusError("merge two flanks or two individuals, not one of each")
        if one == other:
            raise Conflict(f"{first} and {second} are already one, {one}")
        views = members(entry.db, ones[0])[0], members(entry.db, others[0])[0]
        entry.say(f"Merged {called(ones[0])} and {called(others[0])}", *views)
        coats = [(a, b) for a, b in product(ones, others) if a.side == b.side]
        if len(ones) == len(others) == 1:
            two_sides = one[0] == "A" and opposite(ones[0].side, others[0].side)
            coats = [] if two_sides else [(ones[0], others[0])]
        elif any(flank.side == "unknown" for flank in ones + others):
            raise PardusError("say which side each flank shows first, or merge two flanks")
        groups = [members(entry.db, a) + members(entry.db, b) for a, b in coats]
        for group in groups:
            _join(entry, group)
        for sides in (ones, others):
            if len(sides) == 2:  # A link that was automatic has to outlast the merge.
                left, right = (members(entry.db, flank)[0] for flank in sides)
                entry.claim([entry.decision(left, right, "linked")])
        if not groups:
            groups = [list(views)]
            _link(entry, *views, "linked")
        outcome = entry.finish(groups[0][0])
        flanks = [{s.flank for s in group} for group in groups]
        animals = {flank and flank.individual_id for found in flanks for flank in found}
        if len(animals) > 1 or None in animals or (coats and max(map(len, flanks)) > 1):
            raise Conflict(BUSY)
        return outcome


def split(
    workspace: Workspace,
    project_id: str,
    sighting_ids: Collection[int],
    *,
    who: str,
    replace: str = "",
) -> Outcome:
    """Take some of a flank's sightings out, as one other animal."""
    if not 0 < len(sighting_ids) <= MAX_SPLIT:
        raise PardusError(f"choose from 1 to {MAX_SPLIT} sightings to split off")
    with acting(workspace, project_id, "split", who, replace) as entry:
        leaving = [_matchable(entry, sighting_id) for sighting_id in sorted(set(sighting_ids))]
        flank = leaving[0].flank
        if flank is None or any(sighting.flank is not flank for sighting in leaving):
            raise Conflict("these sightings are not in one flank, or no longer")
        staying = _leave(entry, leaving)
        if not staying:
            raise PardusError(f"leave at least one sighting in {flank.code}")
        what = "a sighting" if len(leaving) == 1 else f"{len(leaving)} sightings"
        entry.say(f"Split {what} from {called(flank)}", leaving[0], staying[0])
        _join(entry, leaving)
        outcome = entry.finish(leaving[0])
        if leaving[0].flank in {sighting.flank for sighting in staying} - {None}:
            raise Conflict(BUSY)
        _tell_if_scattered(entry, staying)
        return outcome


def move(
    workspace: Workspace,
    project_id: str,
    sighting_id: int,
    flank: str,
    *,
    who: str,
    replace: str = "",
) -> Outcome:
    """Put one sighting in a flank (an F code), out of the one that it is in, if any."""
    with acting(workspace, project_id, "move", who, replace) as entry:
        sighting = _matchable(entry, sighting_id)
        target = resolve(entry.db, Flank, project_id, flank)
        hosts = members(entry.db, target)
        if not hosts or sighting in hosts:
            why = "is in it already" if hosts else "cannot join it, as it has no sightings left"
            raise Conflict(f"{target.code}: sighting {sighting_id} {why}")
        source = f" from {called(sighting.flank)}" if sighting.flank else ""
        entry.say(f"Moved a sighting{source} to {called(target)}", sighting, hosts[0])
        staying = _leave(entry, [sighting])
        claims = [entry.decision(sighting, host, "same") for host in hosts]
        entry.make_way(claims)
        entry.claim(claims[:1])
        outcome = entry.finish(sighting)
        if sighting.flank is None or sighting.flank is not hosts[0].flank:
            raise Conflict(BUSY)
        _tell_if_scattered(entry, staying)
        return outcome


def _matchable(entry: Entry, sighting_id: int) -> Sighting:
    sighting = find(entry.db, Sighting, entry.project_id, sighting_id)
    if sighting.status not in ACTIVE:
        raise Conflict(f"sighting {sighting_id} no longer takes part in matching")
    return sighting


def _flanks(entry: Entry, code: str) -> tuple[str, list[Flank]]:
    """Return the present code of a flank or an individual, and its flanks."""
    query = select(Flank).where(Flank.size > 0).order_by(Flank.id)
    named: Flank | Individual
    if code[:1].upper() == "A":
        named = resolve(entry.db, Individual, entry.project_id, code)
        query = query.filter_by(individual_id=named.id)
    else:
        named = resolve(entry.db, Flank, entry.project_id, code)
        query = query.filter_by(id=named.id)
    if flanks := list(entry.db.scalars(query)):
        return named.code, flanks
    raise Conflict(f"{named.code} has no sightings left")


def _join(entry: Entry, group: Sequence[Sighting]) -> None:
    """Bind sightings together for good, adding only the decisions that earlier ones lack."""
    claims = [entry.decision(group[0], sighting, "same") for sighting in group[1:]]
    entry.make_way(claims)
    bound = DisjointSet(sighting.id for sighting in group)
    for said in touching(entry.db, list(bound)):
        if said.verdict == "same" and all(end in bound for end in said.ends):
            bound.merge(*said.ends)
    entry.claim([claim for claim in claims if bound.merge(*claim.ends)])


def _leave(entry: Entry, leaving: Sequence[Sighting]) -> list[Sighting]:
    """Part sightings from the rest of their flank. Return the rest, as bound as they were."""
    flank, gone = leaving[0].flank, {sighting.id for sighting in leaving}
    staying = {s.id: s for s in (members(entry.db, flank) if flank else []) if s.id not in gone}
    ties = [d for d in touching(entry.db, gone) if d.verdict == "same" and staying.keys() & d.ends]
    entry.withdraw(ties)
    loose = [staying[end] for end in sorted({e for tie in ties for e in tie.ends} - gone)]
    entry.claim(
        [entry.decision(a, b, "same") for a, b in pairwise(loose)]
        + [entry.decision(leaving[0], other, "different") for other in staying.values()]
    )
    return list(staying.values())


def _tell_if_scattered(entry: Entry, staying: Sequence[Sighting]) -> None:
    if (count := len({sighting.flank for sighting in staying})) > 1:
        entry.action.summary += f"; the rest fell into {count} groups, with nothing to join them"


def _link(entry: Entry, first: Sighting, second: Sighting, verdict: str) -> None:
    """A link is about whole flanks, and a flank has at most one other side."""
    if first.flank is None or second.flank is None:
        raise Conflict("both sightings must be identified before their flanks can be linked")
    if first.flank is second.flank:
        raise Conflict(f"both sightings are in {first.flank.code}; split it first")
    sides = members(entry.db, first.flank), members(entry.db, second.flank)
    if verdict == "linked" and {s.photo_id for s in sides[0]} & {s.photo_id for s in sides[1]}:
        codes = f"{first.flank.code} and {second.flank.code}"
        raise Contradiction(f"{codes} appear in one photo, so they are two animals")
    ones, others = ({sighting.id for sighting in side} for side in sides)
    for said in touching(entry.db, ones | others):
        between = ones.intersection(said.ends) and others.intersection(said.ends)
        if between:
            if {said.verdict, verdict} == {"linked", "unlinked"}:
                entry.withdraw([said])
        elif said.verdict == verdict == "linked":
            entry.withdraw([said])
    entry.claim([entry.decision(first, second, verdict)])
