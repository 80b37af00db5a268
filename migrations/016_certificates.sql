-- Certificates, their samples, and the values that they hold.

-- The latest one of a batch is in force.
CREATE TABLE winnow_private.certificate (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch      integer NOT NULL REFERENCES winnow_private.batch ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now(),
    target     double precision NOT NULL,
    -- Values of this rank or above are accepted. NULL while none is.
    cutoff     double precision
);

-- The records that a certificate covers, as they stood when its sample was drawn.
CREATE TABLE winnow_private.covered (
    certificate integer NOT NULL REFERENCES winnow_private.certificate ON DELETE CASCADE,
    job         bigint NOT NULL,
    record_key  bytea NOT NULL,
    -- For each path, its confidence or, with no calibration, the share of the readings that gave it.
    ranks       jsonb NOT NULL,

    PRIMARY KEY (certificate, job)
);

-- A certificate's sample, in the order in which it must be judged.
CREATE TABLE winnow_private.draw (
    certificate integer NOT NULL REFERENCES winnow_private.certificate ON DELETE CASCADE,
    n           integer NOT NULL,
    job         bigint NOT NULL,
    path        text NOT NULL,

    PRIMARY KEY (certificate, n)
);

-- One row for each value that is held: its batch has a certificate, and neither that nor a verdict vouches for it.
CREATE VIEW winnow_private.held_value AS
SELECT j.id AS job, j.batch, v.path
FROM winnow_private.job j
CROSS JOIN LATERAL (SELECT * FROM winnow_private.certificate WHERE batch = j.batch ORDER BY id DESC LIMIT 1) c
CROSS JOIN LATERAL winnow_private.values_of(j.record::jsonb) v
LEFT JOIN winnow_private.covered k ON k.certificate = c.id AND k.job = j.id AND k.record_key = winnow_private.record_key(j.record)
LEFT JOIN winnow_private.current_verdict r ON r.job = j.id AND r.path = v.path
WHERE j.latest AND j.correction IS NULL AND NOT coalesce(r.is_right, (k.ranks ->> v.path)::double precision >= c.cutoff, false);
