"""Making, checking and revoking tokens. Only their SHA-256 is stored."""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import Engine, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from pardus.catalogue.tables import Token
from pardus.errors import NotFound, PardusError

# What each role may do, in the words of the `roles` option of each RPC.
GRANTS = {
    "upload": {"upload"},
    "read": {"read"},
    "review": {"upload", "read", "review"},
    "admin": {"upload", "read", "review", "admin"},
}


def new_secret() -> str:
    return "pardus_" + secrets.token_hex(24)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create(engine: Engine, project_id: str | None, role: str, label: str) -> str:
    """Return a new token's secret, which cannot be read again. The project need not exist yet."""
    if role not in GRANTS:
        raise PardusError(f"unknown role {role!r}; choose from {', '.join(GRANTS)}")
    if not (label.strip() and len(label) <= 200 and label.isprintable()):
        raise PardusError(
            "a token needs a label of up to 200 characters, to record decisions under"
        )
    secret = new_secret()
    with Session(engine) as db, db.begin():
        db.add(Token(digest=_digest(secret), project_id=project_id, role=role, label=label))
    return secret


def adopt(engine: Engine, secret: str) -> None:
    """Make the operator's own secret an admin of all projects. A revoked one stays revoked."""
    token = insert(Token).values(digest=_digest(secret), role="admin", label="admin")
    with engine.begin() as connection:
        connection.execute(token.on_conflict_do_nothing())


def find(engine: Engine, secret: str) -> Token | None:
    with Session(engine) as db:
        return db.scalar(select(Token).filter_by(digest=_digest(secret), revoked=False))


def listed(engine: Engine) -> Sequence[Token]:
    with Session(engine) as db:
        return db.scalars(select(Token).order_by(Token.id)).all()


def revoke(engine: Engine, token_id: int) -> None:
    with Session(engine) as db, db.begin():
        if (token := db.get(Token, token_id)) is None:
            raise NotFound(f"there is no token {token_id}")
        token.revoked = True
