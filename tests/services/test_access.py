import sys
from collections import defaultdict
from pathlib import Path

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from pardus.client import Client
from pardus.exchange.labels import Import
from pardus.photos.files import list_photos
from pardus_services.runtime import tokens
from tests.services.samples import METHODS, refusal

pytestmark = pytest.mark.stack

LOOPBACKS = {"0100007F", "0" * 16 + "FFFF00000100007F", "0" * 24 + "01000000"}
ADMIN = {"admin"}
REVIEW = {"review", *ADMIN}
READ = {"read", *REVIEW}
# Written out here, apart from the protos, so that a slip in an RPC's option shows.
ALLOWED = {
    **dict.fromkeys(["CreateProject", "UpdateProject", "ReprocessProject"], ADMIN),
    **dict.fromkeys(["DeletePhoto", "SetDeployments"], ADMIN),
    **dict.fromkeys(["GetProject", "CheckPhotos"], READ | {"upload"}),
    **dict.fromkeys(["IdentifyPhoto", "WatchChanges", "Export"], READ),
    **dict.fromkeys(["Segment", "FindSpots", "Describe", "Compare", "Cluster"], READ),
    "UploadPhoto": {"upload", *REVIEW},
}


def allowed(method):
    return ALLOWED.get(method.name, READ if method.name.startswith(("Get", "List")) else REVIEW)


def host_of(method):
    service = method.containing_service.name.removesuffix("Service").lower()
    return "gateway" if service in ("gateway", "review") else f"{service}-1"


def outcome(stack, method, project, token):
    """Call an RPC with nothing but the project's name, and return the status."""
    request = GetMessageClass(method.input_type)()
    target, field = request, request.DESCRIPTOR.fields[0]
    if field.message_type:
        target, field = getattr(request, field.name), field.message_type.fields[0]
    if field.type == field.TYPE_STRING:
        setattr(
            target, field.name, project if field.name == "project_id" else f"projects/{project}"
        )
    if method.name == "WatchChanges":
        request.resume_token = "ends the stream"
    metadata = [("authorization", f"Bearer {token}")] if token else []
    with grpc.insecure_channel(stack.address(host_of(method))) as channel:
        call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
        try:
            list(call(iter([request.SerializeToString()]), metadata=metadata, timeout=120))
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


@pytest.fixture(scope="module")
def keys(stack):
    project = stack.project()
    return project, {role: stack.token(project, role) for role in tokens.GRANTS}


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_every_rpc_refuses_no_token_the_wrong_role_and_another_project(stack, keys, method):
    project, by_role = keys
    assert outcome(stack, method, project, None) == "UNAUTHENTICATED"
    assert outcome(stack, method, project, tokens.new_secret()) == "UNAUTHENTICATED"
    for role, token in by_role.items():
        found = outcome(stack, method, project, token)
        if role in allowed(method):
            assert found in ("OK", "INVALID_ARGUMENT", "ALREADY_EXISTS"), role
        else:
            assert found == "PERMISSION_DENIED", role
    if method.name != "ListProjects":  # It names no project, and has a test of its own.
        stranger = stack.token("another", "admin")
        assert outcome(stack, method, project, stranger) == "PERMISSION_DENIED"


def test_the_walk_covers_all_that_the_services_offer_and_reflection_needs_a_token(stack):
    offered = set()
    for service in stack.services:
        with Client(stack.address(service), stack.admin) as client:
            ask = reflection_pb2_grpc.ServerReflectionStub(client.channel).ServerReflectionInfo
            request = [reflection_pb2.ServerReflectionRequest(list_services="")]
            assert refusal(next, ask(iter(request)))[0] == "UNAUTHENTICATED"
            (reply,) = ask(iter(request), metadata=client.metadata)
        offered |= {found.name for found in reply.list_services_response.service}
    walked = {method.containing_service.full_name for method in METHODS}
    assert offered == {*walked, "grpc.health.v1.Health"}


def test_a_token_lists_only_its_own_project(stack, survey, keys):
    project, by_role = keys
    with Client(stack.server, by_role["read"]) as client:
        assert [found.name for found in client.projects()] == [f"projects/{project}"]


def test_another_projects_things_cannot_be_reached_through_ones_own(stack, survey, keys):
    project, by_role = keys
    theirs, other, *_ = stack.client.sightings(survey)
    with Client(stack.server, by_role["admin"]) as client:
        for call, name in [
            (client.sighting, theirs.name),
            (client.cutout, theirs.name),
            (client.split, theirs.name),
            (client.photo, theirs.photo),
            (client.delete_photo, theirs.photo),
            (client.flank, theirs.flank),
            (client.individual, theirs.individual),
        ]:
            assert refusal(call, name.replace(survey, project))[0] == "NOT_FOUND"
        mixed = client.split, theirs.name.replace(survey, project), other.name
        assert refusal(*mixed)[0] == "INVALID_ARGUMENT"
        assert refusal(list, client.sightings(project, flank=theirs.flank))[0] == "INVALID_ARGUMENT"


def test_only_an_admin_exports_exact_positions(stack, survey):
    with Client(stack.server, stack.token(survey, "review")) as client:
        assert refusal(list, client.export(survey, "secr"))[0] == "PERMISSION_DENIED"


def test_only_an_admin_imports_stations(stack, tmp_path):
    project, photos = stack.project(), list_photos(tmp_path)
    table = b"station,latitude,longitude\nMine,-24.5,31.5"
    with Client(stack.server, stack.token(project, "review")) as client:
        assert client.apply_labels(project, Import(photos, []).pack())
        stations = Import(photos, [], table).pack()
        assert refusal(client.apply_labels, project, stations)[0] == "PERMISSION_DENIED"
    assert "New deployments: 1" in stack.client.apply_labels(project, stations)[0]


def test_a_token_is_stored_hashed_and_revoking_it_ends_even_an_open_stream(stack, survey):
    made = stack.pardus("token", "create", "Ridge camp", "--project", survey, "--role", "read")
    secret, engine = made.stdout.strip(), stack.backends.workspace.engine
    token = tokens.find(engine, secret)
    assert secret not in repr(vars(token))
    with Client(stack.server, secret) as client:
        changes = client.changes(survey)
        assert next(changes).flank
        assert stack.pardus("token", "revoke", token.id).returncode == 0
        assert refusal(list, changes)[0] == "UNAUTHENTICATED"
        assert refusal(client.status, survey)[0] == "UNAUTHENTICATED"
    assert f"{survey}\trevoked\tRidge camp" in stack.pardus("token", "list").stdout


def test_a_revoked_first_token_is_not_brought_back_by_setup(backends):
    engine, secret = backends.workspace.engine, tokens.new_secret()
    tokens.adopt(engine, secret)
    tokens.revoke(engine, tokens.find(engine, secret).id)
    tokens.adopt(engine, secret)
    assert tokens.find(engine, secret) is None


def test_a_second_stack_is_refused_the_same_folder(stack):
    assert "already running" in stack.pardus("up", stack.folder).stderr
    assert (stack.folder / "client.env").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_stack_listens_only_on_loopback_and_keeps_its_secrets_private(stack):
    hosts = defaultdict(set)
    for table in Path("/proc/net").glob("tcp*"):
        for _, local, _, state, *_ in map(str.split, table.read_text().splitlines()[1:]):
            host, port = local.split(":")
            if state == "0A":
                hosts[int(port, 16)].add(host)
    for name, port in stack.ports.items():
        assert hosts[port] and hosts[port] <= LOOPBACKS, name
    for name in ("client.env", "services.env", "stack.json", "nats", "minio", "postgres", "logs"):
        assert (stack.folder / name).stat().st_mode & 0o077 == 0, name
