"""Every metric. The port needs no token, so no label holds a place, a file or an animal."""

from prometheus_client import Counter, Gauge, Histogram, Info, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800, 7200)

service = Info("pardus_service", "Which service this process is.")
calls = Counter("pardus_rpc_calls", "gRPC calls that ended.", ["method", "code"])
call_seconds = Histogram("pardus_rpc_seconds", "Length of gRPC calls.", ["method"], buckets=SECONDS)
ready = Gauge("pardus_ready", "1 while the service's gRPC health is SERVING.")
dependency_up = Gauge("pardus_dependency_up", "1 if the last check passed.", ["dependency"])

jobs = Counter("pardus_jobs", "Jobs handled: done, retried or dead.", ["stage", "outcome"])
stage_seconds = Histogram("pardus_stage_seconds", "Work on one job.", ["stage"], buckets=SECONDS)
wait_seconds = Histogram(
    "pardus_queue_wait_seconds", "A job's wait in its queue.", ["stage", "lane"], buckets=SECONDS
)
identity_seconds = Histogram(
    "pardus_identity_seconds", "From a photo's upload to its flank.", ["lane"], buckets=SECONDS
)

uploads = Counter("pardus_uploads", "Photos acknowledged.", ["lane"])
republished = Counter("pardus_republished_jobs", "Jobs that the reconciler queued.", ["stage"])
queued = Gauge("pardus_queue_jobs", "Jobs waiting or in progress.", ["stage", "lane"])
owed = Gauge("pardus_owed_jobs", "Jobs that the catalogue says are owed.", ["stage"])
dead = Gauge("pardus_dead_letters", "Jobs given up on and not yet retried.", ["stage"])
camera_heard = Gauge(
    "pardus_camera_last_photo_timestamp_seconds",
    "When a live camera last sent a photo. `camera` is the label that `pardus status` shows.",
    ["project", "camera"],
)
