"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "projects",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("species", sa.String(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("segmenter", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("seed", INTEGER, nullable=False),
        sa.Column("failure", sa.String(), nullable=True),
        sa.Column("deployments", sa.String(), nullable=True),
        sa.Column("retention_days", INTEGER, nullable=True),
        sa.Column("last_number", INTEGER, nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=True),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("revoked", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "individuals",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("merged_into_id", INTEGER, nullable=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("sex", sa.String(), nullable=False),
        sa.Column("age_class", sa.String(), nullable=False),
        sa.Column("notes", sa.String(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["merged_into_id"],
            ["individuals.id"],
            name="fk_individuals_merged_into_id",
            ondelete="SET NULL",
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_individuals_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_individuals"),
        sa.UniqueConstraint("project_id", "number", name="uq_individuals_project_id_number"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_individuals_merged_into_id", "individuals", ["merged_into_id"])
    op.create_table(
        "photos",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("received", sa.DateTime(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("present", sa.Boolean(), nullable=False),
        sa.Column("pixels", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("revision", INTEGER, nullable=False),
        sa.Column("failure", sa.String(), nullable=True),
        sa.Column("segmented_with", sa.String(), nullable=True),
        sa.Column("width", INTEGER, nullable=True),
        sa.Column("height", INTEGER, nullable=True),
        sa.Column("detections", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("content", sa.String(), nullable=True),
        sa.Column("overruled_content", sa.String(), nullable=True),
        sa.Column("clock", sa.DateTime(), nullable=True),
        sa.Column("serial", sa.String(), nullable=True),
        sa.Column("burst_position", INTEGER, nullable=True),
        sa.Column("stated", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("taken", sa.DateTime(), nullable=True),
        sa.Column("station", sa.String(), nullable=True),
        sa.Column("camera", sa.String(), nullable=True),
        sa.Column("event_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_photos_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_photos"),
        sa.UniqueConstraint("project_id", "sha256", name="uq_photos_project_id_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_photos_event_id", "photos", ["event_id"])
    op.create_index(
        "ix_photos_project_id_pixels_status", "photos", ["project_id", "pixels", "status"]
    )
    op.create_index(
        "ix_photos_project_id_station_taken", "photos", ["project_id", "station", "taken"]
    )
    op.create_index("ix_photos_project_id_status", "photos", ["project_id", "status"])
    op.create_index("ix_photos_stage_project_id", "photos", ["stage", "project_id"])
    op.create_table(
        "segments",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("level", INTEGER, nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_segments_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_segments"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_segments_project_id", "segments", ["project_id"])
    op.create_table(
        "files",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("photo_id", INTEGER, nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("location", sa.String(), nullable=True),
        sa.Column("stamp", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="fk_files_photo_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_files"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_files_photo_id", "files", ["photo_id"])
    op.create_table(
        "flanks",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("size", INTEGER, nullable=False),
        sa.Column("side", sa.String(), nullable=False),
        sa.Column("best_sighting_id", INTEGER, nullable=True),
        sa.Column("individual_id", INTEGER, nullable=False),
        sa.Column("merged_into_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(
            ["individual_id"],
            ["individuals.id"],
            name="fk_flanks_individual_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["merged_into_id"], ["flanks.id"], name="fk_flanks_merged_into_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_flanks_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_flanks"),
        sa.UniqueConstraint("project_id", "number", name="uq_flanks_project_id_number"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_flanks_individual_id", "flanks", ["individual_id"])
    op.create_index("ix_flanks_merged_into_id", "flanks", ["merged_into_id"])
    op.create_table(
        "sightings",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("photo_id", INTEGER, nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("x", sa.Double(), nullable=False),
        sa.Column("y", sa.Double(), nullable=False),
        sa.Column("width", sa.Double(), nullable=False),
        sa.Column("height", sa.Double(), nullable=False),
        sa.Column("drawn", sa.Boolean(), nullable=False),
        sa.Column("found", sa.Boolean(), nullable=False),
        sa.Column("key", sa.String(), nullable=True),
        sa.Column("is_target", sa.Boolean(), nullable=False),
        sa.Column("overruled_target", sa.Boolean(), nullable=True),
        sa.Column("seen_side", sa.String(), nullable=False),
        sa.Column("side_confidence", sa.Double(), nullable=False),
        sa.Column("overruled_side", sa.String(), nullable=True),
        sa.Column("given_name", sa.String(), nullable=True),
        sa.Column("described_with", sa.String(), nullable=True),
        sa.Column("quality", sa.Double(), nullable=False),
        sa.Column("usable", sa.Boolean(), nullable=False),
        sa.Column("overruled_usable", sa.Boolean(), nullable=True),
        sa.Column("times_indexed", INTEGER, nullable=False),
        sa.Column("segment_id", INTEGER, nullable=True),
        sa.Column("scored_with", sa.String(), nullable=True),
        sa.Column("dirty", sa.Boolean(), nullable=False),
        sa.Column("flank_id", INTEGER, nullable=True),
        sa.Column("former_flank_id", INTEGER, nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["flank_id"], ["flanks.id"], name="fk_sightings_flank_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="fk_sightings_photo_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_sightings_project_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"], ["segments.id"], name="fk_sightings_segment_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_sightings"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sightings_flank_id", "sightings", ["flank_id"])
    op.create_index("ix_sightings_given_name", "sightings", ["given_name"])
    op.create_index("ix_sightings_photo_id", "sightings", ["photo_id"])
    op.create_index("ix_sightings_project_id_dirty", "sightings", ["project_id", "dirty"])
    op.create_index("ix_sightings_project_id_status", "sightings", ["project_id", "status"])
    op.create_index("ix_sightings_segment_id", "sightings", ["segment_id"])
    op.create_table(
        "actions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("who", sa.String(), nullable=False),
        sa.Column("made", sa.DateTime(), nullable=False),
        sa.Column("summary", sa.String(), nullable=False),
        sa.Column("photo_id", INTEGER, nullable=True),
        sa.Column("first_id", INTEGER, nullable=True),
        sa.Column("second_id", INTEGER, nullable=True),
        sa.Column("standing", sa.Boolean(), nullable=False),
        sa.Column("undone_by", sa.String(), nullable=True),
        sa.Column("undone", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["first_id"], ["sightings.id"], name="fk_actions_first_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="fk_actions_photo_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_actions_project_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["second_id"], ["sightings.id"], name="fk_actions_second_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_actions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_actions_first_id", "actions", ["first_id"])
    op.create_index("ix_actions_photo_id", "actions", ["photo_id"])
    op.create_index("ix_actions_project_id_id", "actions", ["project_id", "id"])
    op.create_index("ix_actions_second_id", "actions", ["second_id"])
    op.create_table(
        "changes",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("flank_id", INTEGER, nullable=False),
        sa.Column("other_flank_id", INTEGER, nullable=True),
        sa.Column("sighting_id", INTEGER, nullable=True),
        sa.Column("made", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["flank_id"], ["flanks.id"], name="fk_changes_flank_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["other_flank_id"], ["flanks.id"], name="fk_changes_other_flank_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_changes_project_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["sighting_id"], ["sightings.id"], name="fk_changes_sighting_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_changes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_changes_flank_id", "changes", ["flank_id"])
    op.create_index("ix_changes_other_flank_id", "changes", ["other_flank_id"])
    op.create_index("ix_changes_project_id_id", "changes", ["project_id", "id"])
    op.create_index("ix_changes_sighting_id", "changes", ["sighting_id"])
    op.create_table(
        "pairs",
        sa.Column("first_id", INTEGER, nullable=False),
        sa.Column("second_id", INTEGER, nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["first_id"], ["sightings.id"], name="fk_pairs_first_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["second_id"], ["sightings.id"], name="fk_pairs_second_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("first_id", "second_id", name="pk_pairs"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_pairs_second_id_probability", "pairs", ["second_id", "probability"])
    op.create_table(
        "questions",
        sa.Column("first_id", INTEGER, nullable=False),
        sa.Column("second_id", INTEGER, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["first_id"], ["sightings.id"], name="fk_questions_first_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_questions_project_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["second_id"], ["sightings.id"], name="fk_questions_second_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("first_id", "second_id", "kind", name="pk_questions"),
    )
    op.create_index(
        "ix_questions_project_id_value_first_id_second_id",
        "questions",
        ["project_id", "value", "first_id", "second_id"],
    )
    op.create_index("ix_questions_second_id", "questions", ["second_id"])
    op.create_table(
        "absorptions",
        sa.Column("action_id", INTEGER, nullable=False),
        sa.Column("sighting_id", INTEGER, nullable=False),
        sa.Column("flank_id", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["action_id"], ["actions.id"], name="fk_absorptions_action_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["flank_id"], ["flanks.id"], name="fk_absorptions_flank_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["sighting_id"], ["sightings.id"], name="fk_absorptions_sighting_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("action_id", "sighting_id", name="pk_absorptions"),
    )
    op.create_index("ix_absorptions_flank_id", "absorptions", ["flank_id"])
    op.create_index("ix_absorptions_sighting_id", "absorptions", ["sighting_id"])
    op.create_table(
        "decisions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("first_id", INTEGER, nullable=False),
        sa.Column("second_id", INTEGER, nullable=False),
        sa.Column("verdict", sa.String(), nullable=False),
        sa.Column("who", sa.String(), nullable=False),
        sa.Column("made", sa.DateTime(), nullable=False),
        sa.Column("standing", sa.Boolean(), nullable=False),
        sa.Column("action_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(
            ["action_id"], ["actions.id"], name="fk_decisions_action_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["first_id"], ["sightings.id"], name="fk_decisions_first_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_decisions_project_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["second_id"], ["sightings.id"], name="fk_decisions_second_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_decisions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_decisions_action_id", "decisions", ["action_id"])
    op.create_index("ix_decisions_first_id", "decisions", ["first_id"])
    op.create_index("ix_decisions_project_id", "decisions", ["project_id"])
    op.create_index("ix_decisions_second_id", "decisions", ["second_id"])
    op.create_table(
        "edits",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("action_id", INTEGER, nullable=False),
        sa.Column("decision_id", INTEGER, nullable=True),
        sa.Column("individual_id", INTEGER, nullable=True),
        sa.Column("photo_id", INTEGER, nullable=True),
        sa.Column("sighting_id", INTEGER, nullable=True),
        sa.Column("field", sa.String(), nullable=False),
        sa.Column("before", sa.JSON(), nullable=True),
        sa.Column("after", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["action_id"], ["actions.id"], name="fk_edits_action_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["decision_id"], ["decisions.id"], name="fk_edits_decision_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["individual_id"], ["individuals.id"], name="fk_edits_individual_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], name="fk_edits_photo_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["sighting_id"], ["sightings.id"], name="fk_edits_sighting_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_edits"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_edits_action_id", "edits", ["action_id"])
    op.create_index("ix_edits_decision_id", "edits", ["decision_id"])
    op.create_index("ix_edits_individual_id", "edits", ["individual_id"])
    op.create_index("ix_edits_photo_id", "edits", ["photo_id"])
    op.create_index("ix_edits_sighting_id", "edits", ["sighting_id"])
