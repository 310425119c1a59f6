"""The pipeline as gRPC services over NATS, S3 and PostgreSQL."""
