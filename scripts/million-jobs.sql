-- Fills a ledger with made-up jobs, to time queries on: products/default with
-- a million, and products/small with a thousand. docs/sql.md says how to run it.
-- Of each hundred: 3 rejects, 1 from a fallback model, 5 re-asked, 10 repaired.
-- If one document has been run in another batch, they take its task version and models, and can then be calibrated.

INSERT INTO winnow_private.batch (task, name) VALUES ('products', 'default'), ('products', 'small');

INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, finished_at, version, models, model,
                                fallback, status, record, reason, error, problems)
SELECT b.id, 'a' || n, decode(md5(n::text), 'hex'), now(), n, now() - (1001000 - n) * interval '30 ms',
       coalesce((SELECT version FROM winnow_private.job LIMIT 1), 'v1'), coalesce((SELECT models FROM winnow_private.job LIMIT 1), 'main, spare'), 'main',
       n % 100 = 3, CASE WHEN bad THEN 'rejected' ELSE 'succeeded' END,
       CASE WHEN NOT bad THEN json_build_object('brand', 'Acme ' || n, 'ram_gb', 16, 'weight_kg', 1.6, 'price', n % 2000) END,
       CASE WHEN bad THEN 'invalid_output' END, CASE WHEN bad THEN field || ': ' || message END,
       CASE WHEN bad THEN json_build_array(json_build_object('kind', 'schema', 'path', field, 'message', message)) END
FROM generate_series(1, 1001000) n,
LATERAL (SELECT n % 100 < 3 AS bad, (ARRAY['ram_gb', 'weight_kg', 'price'])[n % 3 + 1] AS field,
                format('expected a number, found "about %s"', n) AS message) p
JOIN winnow_private.batch b ON true
WHERE b.name = CASE WHEN n <= 1000000 THEN 'default' ELSE 'small' END
ORDER BY n;

INSERT INTO winnow_private.document (job, text)
SELECT id, repeat('The Acme ' || sequence || ' weighs 1.6 kg and has 16 GB of memory. ', 6) FROM winnow_private.job
WHERE document_id = 'a' || sequence;

INSERT INTO winnow_private.attempt (job, batch, n, claim, head, started_at, duration_ms, round, stage, output_cap, input_tokens,
                                    output_tokens, estimated, blind, model, output_mode, purpose, outcome, cost_usd, reply, repairs)
SELECT id, batch, n, 0, 0, finished_at, 900, 1, 0, 4096, 400, 50, false, false,
       CASE WHEN n = 3 THEN 'spare' ELSE 'main' END, 'json_schema', (ARRAY['first', 'reask', 'fallback'])[n],
       CASE WHEN n = calls AND status = 'succeeded' THEN 'accepted' ELSE 'schema' END, 0.00009,
       coalesce(record::text, error), CASE WHEN sequence % 100 >= 90 THEN '{fence}'::text[] ELSE '{}' END
FROM winnow_private.job,
LATERAL (SELECT CASE WHEN sequence % 100 < 4 THEN 3 WHEN sequence % 100 < 9 THEN 2 ELSE 1 END AS calls) c,
generate_series(1, calls) n
WHERE document_id = 'a' || sequence;

-- A job's stage is noted as it ends, and these were never running.
SELECT winnow_private.note_stages(array_agg(id)) FROM winnow_private.job WHERE document_id = 'a' || sequence;
