"""Uploads that cross a deletion, and what they do while they hold the project's lock."""

from contextlib import contextmanager
from unittest.mock import Mock

import pytest

from pardus.pipeline import upkeep
from pardus.pipeline.workspace import LOCAL_PROJECT
from tests.studio import Studio, portrait


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)


def delete_after(studio, step, photo_id):
    """Have a photo deleted as soon as the store's `step` has next been done."""
    blobs, real = studio.workspace.blobs, getattr(studio.workspace.blobs, step)

    def once(*arguments):
        setattr(blobs, step, real)
        result = real(*arguments)
        upkeep.delete_photo(studio.workspace, LOCAL_PROJECT, photo_id)
        return result

    setattr(blobs, step, once)


def test_a_photo_deleted_while_it_is_sent_again_keeps_its_bytes(studio):
    delete_after(studio, "put", studio.add("a.jpg"))
    studio.add("a.jpg")
    (photo,) = studio.all()
    assert studio.workspace.blobs.get(photo.original_key) == portrait()


def test_a_photo_deleted_as_its_upload_ends_leaves_no_bytes(studio):
    delete_after(studio, "keys", studio.add("a.jpg"))
    studio.add("a.jpg")
    assert (studio.all(), list(studio.workspace.blobs.keys(""))) == ([], [])


def test_an_upload_holds_the_lock_for_no_call_to_the_store(studio):
    workspace, writing, calls = studio.workspace, studio.workspace.writing, []
    workspace.blobs = Mock(wraps=workspace.blobs)

    @contextmanager
    def watched(project_id):
        with writing(project_id) as db:
            workspace.blobs.reset_mock()
            yield db
            calls.append(list(workspace.blobs.method_calls))

    workspace.writing = watched
    studio.add("a.jpg")
    assert calls == [[]]
