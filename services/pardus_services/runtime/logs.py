"""One JSON object a line on standard error, from Pardus and its libraries alike."""

import logging

import structlog
from structlog.typing import EventDict, Processor

log: structlog.stdlib.BoundLogger = structlog.get_logger("pardus")


def log_as_json(service: str, level: str) -> None:
    def name_service(_logger: object, _level: str, entry: EventDict) -> EventDict:
        return {**entry, "service": service}

    common: list[Processor] = [
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.stdlib.add_log_level,
        name_service,
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*common, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(processor=structlog.processors.JSONRenderer(), foreign_pre_chain=common)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("pardus").setLevel(level.upper())
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # It warns of each retry.
