-- Calibrations, and the confidence that they give each value.

CREATE TABLE winnow_private.calibration (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    task       text NOT NULL,
    version    text NOT NULL,
    model      json NOT NULL
);

-- The documents whose labels a calibration was fitted to, by their content. No certificate draws from them.
CREATE TABLE winnow_private.fitted (
    calibration integer NOT NULL REFERENCES winnow_private.calibration ON DELETE CASCADE,
    digest      bytea NOT NULL, -- as in job.digest

    PRIMARY KEY (calibration, digest)
);

CREATE TABLE winnow_private.score (
    job         bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    calibration integer NOT NULL,
    round       integer NOT NULL,
    -- For each path of the record, the probability that its value is right.
    confidence  jsonb NOT NULL
);

-- The confidences of the record that a job has now.
CREATE VIEW winnow_private.current_score AS
SELECT s.job, s.calibration, s.confidence
FROM winnow_private.score s
JOIN winnow_private.job j ON j.id = s.job AND j.round = s.round AND j.status = 'succeeded' AND j.correction IS NULL;
