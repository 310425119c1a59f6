"""What every gateway does in the background."""

import threading

from pardus.operations import retention
from pardus.pipeline import upkeep
from pardus_services.gateway.gauges import Gauges
from pardus_services.gateway.reconciler import Reconciler
from pardus_services.runtime import queries
from pardus_services.runtime.backends import OUTAGES, Backends, first_line
from pardus_services.runtime.logs import log

UPKEEP_PAUSE = 3600  # seconds


def run(backends: Backends, reconciler: Reconciler) -> None:
    """Work until the service is told to stop."""
    threading.Thread(target=_keep_up, args=[backends], name="upkeep", daemon=True).start()
    steps = Gauges(backends.workspace).measure, reconciler.refill, lambda: queries.sweep(backends)
    while True:
        for step in steps:
            try:
                step()
            except OUTAGES as error:
                log.warning("cannot reconcile", error=first_line(error))
            except Exception:
                log.exception("cannot reconcile")
        if backends.stopping.wait(backends.settings.reconcile_seconds):
            return


def _keep_up(backends: Backends) -> None:
    chores = {"outdated work owed again": upkeep.renew, "pixels dropped": retention.enforce}
    while backends.wait_until_healthy():
        for event, chore in chores.items():
            try:
                if count := chore(backends.workspace):
                    log.info(event, photos=count)
            except Exception:
                log.exception("upkeep failed", chore=chore.__name__)
        backends.stopping.wait(UPKEEP_PAUSE)
