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
