-- Durable calls. Times are microseconds since 1970, on the database's clock.
CREATE TABLE indoubt_calls (
    tenant       TEXT   NOT NULL,
    key          TEXT   NOT NULL,
    operation    TEXT   NOT NULL,
    created_at   BIGINT NOT NULL,
    -- Every change to the machine compares and raises this.
    revision     BIGINT NOT NULL,

    -- JSON.
    machine      TEXT   NOT NULL,
    payload      TEXT,
    result       TEXT,

    -- These follow from the machine. The stage is pending, review or ended.
    stage        TEXT   NOT NULL,
    due_at       BIGINT,
    abandoned_at BIGINT,
    expires_at   BIGINT,
    PRIMARY KEY (tenant, key, operation)
);
CREATE INDEX indoubt_calls_pending ON indoubt_calls (operation, due_at) WHERE stage = 'pending';
CREATE INDEX indoubt_calls_review ON indoubt_calls (created_at) WHERE stage = 'review';
CREATE INDEX indoubt_calls_ended ON indoubt_calls (due_at) WHERE stage = 'ended';
