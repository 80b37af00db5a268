-- What the typed views of records need. The store makes the views themselves, from each task's schemas.

-- The names and types that have been given, so that they stay as a task changes.
CREATE TABLE winnow_private.record_view (
    task  text NOT NULL,
    -- The place of the view's rows in a record, such as lines[]. Empty for the view of the records.
    field text NOT NULL,
    view  jsonb NOT NULL, -- a recordview.View
    PRIMARY KEY (task, field)
);

-- The jobs are now tallied by version too, which tells the versions that have records at no cost to a commit.
LOCK winnow_private.job IN SHARE MODE;
TRUNCATE winnow_private.job_tally;
ALTER TABLE winnow_private.job_tally ADD COLUMN version text NOT NULL, DROP CONSTRAINT job_tally_pkey, ADD PRIMARY KEY (batch, backend, version);
INSERT INTO winnow_private.job_tally
SELECT batch, 0,
       count(*) FILTER (WHERE status = 'pending'),
       count(*) FILTER (WHERE shelved),
       count(*) FILTER (WHERE status <> 'pending'),
       count(*) FILTER (WHERE latest AND status = 'pending'),
       count(*) FILTER (WHERE latest AND status = 'waiting'),
       count(*) FILTER (WHERE latest AND status = 'succeeded'),
       count(*) FILTER (WHERE latest AND status = 'succeeded' AND fallback),
       count(*) FILTER (WHERE latest AND status = 'rejected'),
       count(*) FILTER (WHERE latest AND status = 'cancelled'),
       version
FROM winnow_private.job GROUP BY batch, version;

CREATE OR REPLACE FUNCTION winnow_private.tally_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO winnow_private.job_tally AS t
    SELECT batch, pg_backend_pid(),
           sign * count(*) FILTER (WHERE status = 'pending'),
           sign * count(*) FILTER (WHERE shelved),
           sign * count(*) FILTER (WHERE status <> 'pending'),
           sign * count(*) FILTER (WHERE latest AND status = 'pending'),
           sign * count(*) FILTER (WHERE latest AND status = 'waiting'),
           sign * count(*) FILTER (WHERE latest AND status = 'succeeded'),
           sign * count(*) FILTER (WHERE latest AND status = 'succeeded' AND fallback),
           sign * count(*) FILTER (WHERE latest AND status = 'rejected'),
           sign * count(*) FILTER (WHERE latest AND status = 'cancelled'),
           version
    FROM changed
    GROUP BY batch, version
    ON CONFLICT (batch, backend, version) DO UPDATE SET
        open = t.open + excluded.open,
        shelved = t.shelved + excluded.shelved,
        ended = t.ended + excluded.ended,
        pending = t.pending + excluded.pending,
        waiting = t.waiting + excluded.waiting,
        succeeded = t.succeeded + excluded.succeeded,
        fallbacks = t.fallbacks + excluded.fallbacks,
        rejected = t.rejected + excluded.rejected,
        cancelled = t.cancelled + excluded.cancelled;
    RETURN NULL;
END $$;

-- Each as_ function gives NULL for a value that its type cannot hold exactly, where a cast would fail the whole query.
-- They run as the reader, so they name nothing in this schema. In the language sql they would be written out
-- in each query, and give Postgres many times as much to compile for a wide view.

CREATE FUNCTION winnow_private.as_text(value jsonb) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN CASE WHEN jsonb_typeof(value) NOT IN ('object', 'array') THEN value #>> '{}' END;
END $$;

CREATE FUNCTION winnow_private.as_boolean(value jsonb) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN CASE WHEN jsonb_typeof(value) = 'boolean' THEN value::boolean END;
END $$;

CREATE FUNCTION winnow_private.as_jsonb(value jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN nullif(value, 'null');
END $$;

-- A numeral in a string has the limits of a record's numbers.
CREATE FUNCTION winnow_private.as_numeric(value jsonb) RETURNS numeric LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN CASE WHEN jsonb_typeof(value) = 'number' THEN value::numeric
                WHEN octet_length(value #>> '{}') <= 1000
                 AND value #>> '{}' ~ '^[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?0*(?:[0-9]{1,3}|1000))?$'
                THEN (value #>> '{}')::numeric END;
END $$;

DO $do$
DECLARE
    -- The days of a year: those of every month, the 29th and 30th, the 31st, and leap days.
    day  text := '(?:[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)'
                 '|(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)';
    -- Postgres would move a leap second and round a part of a microsecond, and it refuses an offset of 16 hours.
    hour text := '[Tt](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.][0-9]{1,6}0*)?(?:[Zz]|[+-](?:0[0-9]|1[0-5]):[0-5][0-9])';
    make text := $make$
        CREATE FUNCTION winnow_private.as_%1$s(value jsonb) RETURNS %1$s LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 1 AS $$
        DECLARE
            spelt text COLLATE "C" := value #>> '{}';
        BEGIN
            RETURN CASE WHEN spelt ~ '^%2$s$' AND NOT starts_with(spelt, '0000') AND octet_length(spelt) <= 60 THEN spelt::%1$s END;
        END $$ $make$;
BEGIN
    EXECUTE format(make, 'date', day);
    EXECUTE format(make, 'timestamptz', day || hour);
END $do$;

-- without_values puts null at some paths of a record. A path's steps are quoted names, indexes and plain names.
CREATE FUNCTION winnow_private.without_values(record jsonb, paths jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 AS $$
DECLARE
    path text;
BEGIN
    FOR i IN 0 .. coalesce(jsonb_array_length(paths), 0) - 1 LOOP
        path := paths ->> i;
        IF strpos(path, '["') = 0 THEN
            record := jsonb_set(record, string_to_array(ltrim(translate(path, '[]', '.'), '.'), '.'), 'null', false);
        ELSE
            record := jsonb_set(record, ARRAY(
                SELECT coalesce(step[1]::jsonb #>> '{}', step[2])
                FROM regexp_matches(path, '\[("(?:[^"\\]|\\.)*")\]|([^].[]+)', 'g') step), 'null', false);
        END IF;
    END LOOP;
    RETURN record;
END $$;

-- paths_within keeps the paths that lead into one item of a list, or is NULL.
CREATE FUNCTION winnow_private.paths_within(paths jsonb, item text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN (SELECT jsonb_agg(path) FROM jsonb_array_elements_text(paths) path WHERE starts_with(path, item));
END $$;
