-- What lets several people review one batch at once.

-- The record that a person has open, in each of a batch's queues. Nobody else is handed it until the lease expires.
CREATE TABLE winnow_private.review_lease (
    batch      integer NOT NULL REFERENCES winnow_private.batch ON DELETE CASCADE,
    queue      text NOT NULL,
    person     text NOT NULL,
    job        bigint NOT NULL,
    -- The value that she was handed, in a queue of values.
    path       text NOT NULL,
    expires_at timestamptz NOT NULL,

    PRIMARY KEY (batch, queue, person)
);

-- What a person has passed over. Others are still handed it.
CREATE TABLE winnow_private.skipped (
    job    bigint NOT NULL REFERENCES winnow_private.job ON DELETE CASCADE,
    batch  integer NOT NULL,
    queue  text NOT NULL,
    person text NOT NULL,
    path   text NOT NULL,

    PRIMARY KEY (job, queue, person, path)
);

-- The records that have been handed out for an audit, in order. Once drawn, a record stays in the sample.
CREATE TABLE winnow_private.audit_draw (
    job bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    n   bigint GENERATED ALWAYS AS IDENTITY
);

-- What a person has done in a queue of values, and so can undo there: a verdict, a correction, or both.
CREATE TABLE winnow_private.value_step (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    made_at    timestamptz NOT NULL DEFAULT now(),
    job        bigint NOT NULL,
    verdict    bigint UNIQUE REFERENCES winnow_private.value_verdict ON DELETE CASCADE,
    correction bigint UNIQUE REFERENCES winnow_private.correction ON DELETE CASCADE,
    batch      integer NOT NULL,
    queue      text NOT NULL,
    person     text NOT NULL,
    path       text NOT NULL
);
CREATE INDEX value_step_person ON winnow_private.value_step (batch, person, id);

-- The rest of what a correction takes from its job, so that it can be undone.
ALTER TABLE winnow_private.correction
    ADD COLUMN previous_model       text,
    ADD COLUMN previous_cached      boolean,
    ADD COLUMN previous_evidence    json,
    ADD COLUMN previous_finished_at timestamptz;

-- lowest_rank is that of a covered record's values. A record has held values if it is under the certificate's
-- cutoff, so the index finds such records for any cutoff, from those that miss it by least.
CREATE FUNCTION winnow_private.lowest_rank(ranks jsonb) RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN ranks IS NULL THEN -1 ELSE coalesce((SELECT min(value::double precision) FROM jsonb_each(ranks)), 'infinity') END
$$;
CREATE INDEX covered_lowest_rank ON winnow_private.covered (sample, winnow_private.lowest_rank(ranks) DESC, job);
