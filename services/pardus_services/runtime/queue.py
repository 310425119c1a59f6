"""The JetStream work queue, behind blocking calls that any thread may make.

Each job has a subject of its own, and the stream keeps one message a subject. Publishing a job
that is already waiting or running therefore changes nothing, however long it has waited.
"""

import asyncio
import ssl
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any
from urllib.parse import unquote

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import APIError

from pardus.v1.jobs_pb2 import Job
from pardus_services.runtime.settings import Settings

STREAM = "PARDUS"
STAGES = ("segmentation", "features", "scoring", "clustering")
LANES = ("live", "bulk")  # in order of priority
# A project has one clustering job, whoever's photos it is for.
CONSUMERS = [(s, lane) for s in STAGES for lane in LANES if (s, lane) != ("clustering", "bulk")]
PATIENCE = 5  # seconds


class QueueUnavailable(ConnectionError):
    """NATS cannot be reached, or has no stream."""


def lane_of(job: Job) -> str:
    return "live" if job.live or job.stage == "clustering" else "bulk"


def subject_of(job: Job) -> str:
    return f"pardus.jobs.{job.stage}.{lane_of(job)}.{job.query.id or job.photo or job.project}"


@dataclass(frozen=True)
class Delivery:
    job: Job
    message: Msg

    @property
    def attempt(self) -> int:
        return self.message.metadata.num_delivered

    @property
    def waited(self) -> float:
        return time.time() - self.message.metadata.timestamp.timestamp()


class Queue:
    """Connects in the background, and reconnects for ever."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._nats = Client()
        self._streams = self._nats.jetstream(timeout=PATIENCE)
        self._last_error = "it has not answered yet"
        self._is_closed = False
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="nats", daemon=True).start()
        self._connecting = asyncio.run_coroutine_threadsafe(self._connect(), self._loop)

    async def _connect(self) -> None:
        async def note(error: Exception) -> None:
            self._last_error = str(error) or type(error).__name__

        settings = self._settings
        url, ca_file = settings.nats_url, settings.nats_ca_file
        await self._nats.connect(
            f"{url.scheme}://{url.host}:{url.port or 4222}",
            user=url.username and unquote(url.username),
            password=url.password and unquote(url.password),
            token=settings.nats_token.get_secret_value() if settings.nats_token else None,
            tls=ssl.create_default_context(cafile=ca_file) if ca_file else None,
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            ping_interval=15,
            error_cb=note,
        )

    def _call[T](self, work: Coroutine[Any, Any, T]) -> T:
        if not self._nats.is_connected:
            work.close()
            if self._nats.is_closed and self._connecting.done() and not self._is_closed:
                # Some errors end the client's own reconnection.
                self._connecting = asyncio.run_coroutine_threadsafe(self._connect(), self._loop)
            raise QueueUnavailable(f"NATS is not connected: {self._last_error}")
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except (nats.errors.Error, OSError, CancelledError) as error:
            raise QueueUnavailable(f"NATS failed: {error}") from error

    def close(self) -> None:
        async def close() -> None:
            if self._nats.is_connected:
                with suppress(nats.errors.Error, OSError):
                    await asyncio.wait_for(self._nats.close(), PATIENCE)
            for task in asyncio.all_tasks() - {asyncio.current_task()}:
                task.cancel()

        self._is_closed = True
        asyncio.run_coroutine_threadsafe(close(), self._loop).result()

    def create(self) -> None:
        """Make or update the stream and its consumers."""
        stream = api.StreamConfig(
            name=STREAM,
            subjects=["pardus.jobs.>"],
            retention=api.RetentionPolicy.WORK_QUEUE,
            storage=api.StorageType.FILE,
            num_replicas=self._settings.nats_replicas,
            max_msgs_per_subject=1,
            discard=api.DiscardPolicy.NEW,
            discard_new_per_subject=True,
        )
        try:
            self._call(self._streams.update_stream(stream))
        except QueueUnavailable:
            self._call(self._streams.add_stream(stream))
        for stage, lane in CONSUMERS:
            consumer = api.ConsumerConfig(
                durable_name=f"{stage}-{lane}",
                filter_subject=f"pardus.jobs.{stage}.{lane}.*",
                ack_wait=self._settings.lease_seconds,
                max_ack_pending=-1,
            )
            self._call(self._streams.add_consumer(STREAM, consumer))

    def check(self) -> None:
        """Raise QueueUnavailable unless the stream and all its consumers exist."""
        if self._call(self._streams.stream_info(STREAM)).state.consumer_count < len(CONSUMERS):
            raise QueueUnavailable("the queue lacks consumers; run `pardus setup`")

    def publish(self, job: Job) -> bool:
        """Queue a job and wake its workers. Return False if it was queued already."""

        async def publish() -> bool:
            try:
                await self._streams.publish(subject_of(job), job.SerializeToString())
            except APIError as error:
                if "per subject" in str(error.description):
                    return False
                raise
            await self._nats.publish(f"pardus.wake.{job.stage}")
            return True

        return self._call(publish())

    def take(self, stage: str, lane: str) -> Delivery | None:
        """Lease one job, without waiting. No pull stays open, so none can strand a job."""
        message = self._call(self._pull(f"{stage}-{lane}"))
        return Delivery(Job.FromString(message.data), message) if message else None

    async def _pull(self, consumer: str) -> Msg | None:
        """The server never answers a pull whose job another worker has won, so look for that."""
        replies: list[Msg] = []
        answered = asyncio.Event()

        async def heard(message: Msg) -> None:
            replies.append(message)
            answered.set()

        inbox = await self._nats.subscribe(self._nats.new_inbox(), cb=heard)
        try:
            subject = f"$JS.API.CONSUMER.MSG.NEXT.{STREAM}.{consumer}"
            await self._nats.publish(subject, b'{"batch":1,"no_wait":true}', inbox.subject)
            for _ in range(PATIENCE * 10):
                with suppress(TimeoutError):
                    await asyncio.wait_for(answered.wait(), 0.1)
                if replies or not (await self._streams.consumer_info(STREAM, consumer)).num_pending:
                    break
        finally:  # Draining hears a job that is already on its way.
            await (inbox.unsubscribe() if replies else inbox.drain())  # type: ignore[no-untyped-call]
        return next((message for message in replies if message.reply), None)

    @contextmanager
    def holding(self, deliveries: Sequence[Delivery]) -> Iterator[None]:
        """Keep renewing leases while the caller works."""

        async def renew() -> None:
            while True:
                await asyncio.sleep(self._settings.lease_seconds / 4)
                for delivery in deliveries:
                    if not delivery.message.is_acked:
                        with suppress(nats.errors.Error):
                            await delivery.message.in_progress()

        renewing = asyncio.run_coroutine_threadsafe(renew(), self._loop)
        try:
            yield
        finally:
            renewing.cancel()

    def acknowledge(self, delivery: Delivery) -> None:
        self._call(delivery.message.ack_sync(PATIENCE))

    def put_back(self, delivery: Delivery, delay: float) -> None:
        self._call(delivery.message.nak(delay))

    def lag(self, stage: str, lane: str) -> int:
        """Count the jobs waiting or in progress, as KEDA does."""
        consumer = self._call(self._streams.consumer_info(STREAM, f"{stage}-{lane}"))
        return (consumer.num_pending or 0) + (consumer.num_ack_pending or 0)

    def subjects(self, stage: str, lane: str) -> set[str]:
        """List the jobs that are queued, having dropped any that will never be delivered.

        A server that is killed can come back with messages that its consumer counts as
        acknowledged. Each would refuse its job for ever.
        """
        pattern = f"pardus.jobs.{stage}.{lane}.*"

        def listed() -> set[str]:
            return set(self._call(self._streams.stream_info(STREAM, pattern)).state.subjects or ())

        if len(found := listed()) <= self.lag(stage, lane):
            return found
        floor = self._call(self._streams.consumer_info(STREAM, f"{stage}-{lane}")).ack_floor
        if floor and floor.stream_seq:
            self._call(self._streams.purge_stream(STREAM, floor.stream_seq + 1, pattern))
        return listed()

    def on_wake(self, stage: str, wake: Callable[[], object]) -> None:
        """Call `wake` whenever a job is published for the stage."""

        async def heard(_: Msg) -> None:
            wake()

        self._call(self._nats.subscribe(f"pardus.wake.{stage}", cb=heard))

    def has_workers(self, stage: str) -> bool:
        """Workers listen for the wake-up call and never reply; NATS replies if nobody listens."""

        async def ring() -> bool:
            try:
                with suppress(TimeoutError):
                    await self._nats.request(f"pardus.wake.{stage}", timeout=0.5)
            except nats.errors.NoRespondersError:
                return False
            return True

        return self._call(ring())

    @contextmanager
    def awaiting(self, query_id: str) -> Iterator[SimpleQueue[bytes]]:
        """Listen for the answer to a query."""
        answers: SimpleQueue[bytes] = SimpleQueue()

        async def heard(message: Msg) -> None:
            answers.put(message.data)

        subscription = self._call(self._nats.subscribe(f"pardus.answers.{query_id}", cb=heard))
        try:
            yield answers
        finally:
            asyncio.run_coroutine_threadsafe(subscription.unsubscribe(), self._loop)

    def answer(self, query_id: str, data: bytes) -> None:
        self._call(self._nats.publish(f"pardus.answers.{query_id}", data))
