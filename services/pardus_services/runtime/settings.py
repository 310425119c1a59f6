"""Settings from the environment, checked before a service starts."""

import os
import ssl
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AnyUrl,
    Field,
    FilePath,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    UrlConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from pardus.errors import PardusError


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


def _certificate(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise ValueError(f"{path} is not a readable PEM certificate") from None
    return path


Certificate = Annotated[FilePath, AfterValidator(_certificate)]
Port = Annotated[int, Field(ge=1, le=65535)]
Model = Annotated[Path, AfterValidator(_existing)]
NatsUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["nats", "tls"], host_required=True)]


class DatabaseSettings(BaseSettings):
    """Each field is read from PARDUS_ and its name in capitals. An empty value is unset."""

    model_config = SettingsConfigDict(env_prefix="PARDUS_", env_ignore_empty=True)

    database_url: SecretStr

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, value: SecretStr) -> SecretStr:
        try:
            scheme = make_url(value.get_secret_value()).get_backend_name()
        except ArgumentError, ValueError:
            scheme = ""
        if scheme not in ("postgresql", "postgres"):
            raise ValueError("must look like postgresql://user:password@host:5432/database")
        return value

    @property
    def database(self) -> URL:
        url = make_url(self.database_url.get_secret_value())
        # Without these, a server that vanishes holds its callers for a quarter of an hour.
        patience = {"connect_timeout": "5", "tcp_user_timeout": "30000", "keepalives_idle": "30"}
        return url.set(drivername="postgresql+psycopg", query={**patience, **url.query})

    @classmethod
    def read(cls) -> Self:
        """Read the environment. The error names each wrong variable, and never its value."""
        try:
            return cls()  # type: ignore[call-arg]
        except ValidationError as error:
            message = "; ".join(_faults(error))
            if not os.environ.get("PARDUS_DATABASE_URL"):
                message += ". After `pardus up DIR`: set -a; . DIR/services.env; set +a"
            raise PardusError(message) from None


class StoreSettings(DatabaseSettings):
    s3_url: HttpUrl
    s3_access_key: SecretStr
    s3_secret_key: SecretStr
    s3_bucket: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")] = "pardus"
    s3_region: str = "us-east-1"
    s3_ca_file: Certificate | None = None

    @model_validator(mode="after")
    def _is_a_server(self) -> Self:
        if self.s3_url.path != "/" or self.s3_url.username:
            raise ValueError("PARDUS_S3_URL is only a scheme, a host and a port")
        if self.s3_ca_file and self.s3_url.scheme != "https":
            raise ValueError("PARDUS_S3_CA_FILE is set, so PARDUS_S3_URL must be https://")
        return self


class Settings(StoreSettings):
    nats_url: NatsUrl
    nats_token: SecretStr | None = None
    nats_ca_file: Certificate | None = None
    nats_replicas: Annotated[int, Field(ge=1, le=5)] = 1

    host: str = "127.0.0.1"
    grpc_port: Port = 50051
    web_port: Port = 8080
    metrics_port: Port = 9464
    health_port: Port | None = None  # health alone and never TLS, for Kubernetes' probes
    tls_cert_file: Certificate | None = None
    tls_key_file: FilePath | None = None
    admin_token: Annotated[SecretStr, Field(min_length=24)] | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    max_calls: Annotated[int, Field(ge=2, le=1000)] | None = None
    max_backlog: Annotated[int, Field(ge=1, le=10_000)] = 5_000
    batch_size: Annotated[int, Field(ge=1, le=256)] | None = None
    threads: PositiveInt | None = None
    max_attempts: PositiveInt = 4
    lease_seconds: Annotated[float, Field(ge=1)] = 30
    job_seconds: PositiveFloat = 3600
    reconcile_seconds: PositiveFloat = 15

    default_model: Model | None = None
    sam_model: Model | None = None
    maskrcnn_model: Model | None = None
    metric_model: Model | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.tls_cert_file is None) != (self.tls_key_file is None):
            raise ValueError("set both PARDUS_TLS_CERT_FILE and PARDUS_TLS_KEY_FILE, or neither")
        if self.tls_cert_file and self.tls_key_file:
            try:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.tls_cert_file, self.tls_key_file, password="")
            except OSError:
                raise ValueError(
                    "PARDUS_TLS_KEY_FILE must be the certificate's key, readable, with no password"
                ) from None
        return self


def _faults(error: ValidationError) -> list[str]:
    faults = []
    for fault in error.errors():
        text = "not set" if fault["type"] == "missing" else fault["msg"]
        variable = f"PARDUS_{fault['loc'][0]}: ".upper() if fault["loc"] else ""
        faults.append(variable + text.removeprefix("Value error, "))
    return faults
