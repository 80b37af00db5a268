-- Several readings of one document.

-- One row for each job whose record was made from more than one reading.
CREATE TABLE winnow_private.job_readings (
    job      bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    round    integer NOT NULL,
    -- A list of vote.Reading, with the lead first.
    readings json NOT NULL,
    -- For each path of the record, how many readings gave that value.
    agreed   jsonb NOT NULL
);

-- The readings behind the record that a job has now. A job with no row here had one reading.
CREATE VIEW winnow_private.current_readings AS
SELECT r.job, r.readings, json_array_length(r.readings) AS count, r.agreed
FROM winnow_private.job_readings r
JOIN winnow_private.job j ON j.id = r.job AND j.round = r.round AND j.status = 'succeeded' AND j.correction IS NULL;
