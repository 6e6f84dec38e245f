-- Times are microseconds since 1970, on the database's clock. BYTEA means bytes to SQLite too.
CREATE TABLE indoubt_operations (
    tenant           TEXT   NOT NULL,
    key              TEXT   NOT NULL,
    operation        TEXT   NOT NULL,
    fingerprint      BYTEA  NOT NULL,
    intent_version   BIGINT NOT NULL,
    created_at       BIGINT NOT NULL,
    -- Every write compares and raises this.
    revision         BIGINT NOT NULL,

    -- These repeat what the machine holds, for people and indexes to read.
    state            TEXT   NOT NULL,
    retry_advice     TEXT   NOT NULL,
    generation       BIGINT NOT NULL,
    lease_expires_at BIGINT,

    -- JSON. An operation that ran in one transaction needs none of the three.
    machine          TEXT,
    effects          TEXT,
    steps            TEXT,

    result           BYTEA,
    ended_at         BIGINT,
    expires_at       BIGINT,
    -- When maintenance next has something to do.
    due_at           BIGINT,
    PRIMARY KEY (tenant, key, operation)
);
CREATE INDEX indoubt_operations_due ON indoubt_operations (due_at);
CREATE INDEX indoubt_operations_review ON indoubt_operations (created_at)
    WHERE retry_advice = 'manual_review';
