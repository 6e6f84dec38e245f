-- The stage can now also be waiting, or pending_2: pending, in a format that a worker of an earlier
-- release cannot read, and so must not select. In review, due_at is set until a person has been told.

-- 0 for a hook that is owed, 1 for normal priority, 2 for low, and 3 for a call that must run alone.
ALTER TABLE indoubt_calls ADD COLUMN queue BIGINT NOT NULL DEFAULT 1;
-- How many processes in a row have taken the call up and not finished.
ALTER TABLE indoubt_calls ADD COLUMN unfinished_turns BIGINT NOT NULL DEFAULT 0;
-- JSON. It is deleted with the result.
ALTER TABLE indoubt_calls ADD COLUMN last_reply TEXT;

DROP INDEX indoubt_calls_pending;
CREATE INDEX indoubt_calls_due ON indoubt_calls (operation, queue, due_at, tenant)
    WHERE stage = 'pending' OR stage = 'pending_2' OR stage = 'waiting';
CREATE INDEX indoubt_calls_untold ON indoubt_calls (due_at)
    WHERE stage = 'review' AND due_at IS NOT NULL;
CREATE INDEX indoubt_calls_overdue ON indoubt_calls (abandoned_at) WHERE abandoned_at IS NOT NULL;
-- It is read from the machine, so that it also finds what an earlier release writes.
CREATE INDEX indoubt_calls_wire_key ON indoubt_calls
    ((CASE WHEN machine LIKE '{"%}' THEN json(machine) ->> 'wire_key' END));

-- The destination's own IDs for calls. A call that was sent again can have several.
CREATE TABLE indoubt_references (
    reference  TEXT   NOT NULL,
    operation  TEXT   NOT NULL,
    tenant     TEXT   NOT NULL,
    key        TEXT   NOT NULL,
    -- The generation that a rejection under this reference speaks for, or 0.
    generation BIGINT NOT NULL,
    PRIMARY KEY (reference, operation, tenant, key),
    FOREIGN KEY (tenant, key, operation) REFERENCES indoubt_calls ON DELETE CASCADE
);
CREATE INDEX indoubt_references_call ON indoubt_references (tenant, key, operation);

-- Reports whose reference no call had when they came.
CREATE TABLE indoubt_reports (
    reference  TEXT   NOT NULL,
    operation  TEXT   NOT NULL,
    -- Empty if the report named no tenant.
    tenant     TEXT   NOT NULL,
    finding    TEXT   NOT NULL,
    result     TEXT,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (reference, operation, tenant, finding)
);
CREATE INDEX indoubt_reports_expiry ON indoubt_reports (expires_at);

-- Nothing of this operation and tenant is sent before ends_at. The row with an empty tenant has the
-- next send that the operation's rate has free.
CREATE TABLE indoubt_pauses (
    operation TEXT   NOT NULL,
    tenant    TEXT   NOT NULL,
    ends_at   BIGINT NOT NULL,
    PRIMARY KEY (operation, tenant)
);
