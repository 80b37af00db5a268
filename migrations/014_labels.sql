-- Verdicts on single values.

-- values_of lists a record's values, with the same paths as jsonvalue.Values.
CREATE FUNCTION winnow_private.values_of(record jsonb) RETURNS TABLE (path text, value jsonb)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 10 AS $$
    WITH RECURSIVE node(path, value) AS (
        SELECT '', record
        UNION ALL
        SELECT child.path, child.value FROM node, LATERAL (
            SELECT CASE WHEN key = '' OR key ~ '[].[]' THEN node.path || '[' || to_json(key)::text || ']'
                        WHEN node.path = '' THEN key ELSE node.path || '.' || key END, m.value
            FROM jsonb_each(CASE WHEN jsonb_typeof(node.value) = 'object' THEN node.value END) m
            UNION ALL
            SELECT node.path || '[' || i.place - 1 || ']', i.item
            FROM jsonb_array_elements(CASE WHEN jsonb_typeof(node.value) = 'array' THEN node.value END) WITH ORDINALITY AS i(item, place)
        ) child(path, value)
    )
    SELECT path, value FROM node WHERE jsonb_typeof(value) IN ('string', 'number', 'boolean') AND value <> '""'
$$;

-- record_key stands for a record, whatever its spacing and the order of its keys. Were it IMMUTABLE, it would not be inlined.
CREATE FUNCTION winnow_private.record_key(record json) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT substr(sha256(convert_to(record::jsonb::text, 'UTF8')), 1, 16)
$$;

-- Every verdict that a person or a gold file has given on one value of a model's record.
CREATE TABLE winnow_private.value_verdict (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job        bigint NOT NULL REFERENCES winnow_private.job ON DELETE CASCADE,
    judged_at  timestamptz NOT NULL DEFAULT now(),
    is_right   boolean NOT NULL,
    from_gold  boolean NOT NULL,
    -- Of the record that was judged.
    record_key bytea NOT NULL,
    path       text NOT NULL,
    value      json NOT NULL,
    -- A person's name, or a gold file's.
    judged_by  text NOT NULL
);
CREATE INDEX value_verdict_job ON winnow_private.value_verdict (job, path);

-- In a batch that has a certificate, a correction vouches only for the values that it changed. The others are still
-- the model's, and verdicts and certificates know them by the model's record. The columns are NULL if it vouches for all.
ALTER TABLE winnow_private.correction
    -- From each such value's path in the model's record to its path in this one.
    ADD COLUMN kept jsonb,
    ADD COLUMN model_record_key bytea;

-- The latest verdict on each of the model's values in the record that a job has now.
CREATE VIEW winnow_private.current_verdict AS
SELECT DISTINCT ON (v.job, v.path) v.job, coalesce(c.kept ->> v.path, v.path) AS path, v.is_right, v.from_gold, v.judged_by, v.judged_at,
       v.id AS verdict_id
FROM winnow_private.value_verdict v
JOIN winnow_private.job j ON j.id = v.job
LEFT JOIN winnow_private.correction c ON c.id = j.correction
WHERE CASE WHEN j.correction IS NULL THEN v.record_key = winnow_private.record_key(j.record)
           ELSE v.record_key = c.model_record_key AND c.kept ? v.path END
ORDER BY v.job, v.path, v.id DESC;
