-- Adds to the ledger of million-jobs.sql the batch products/broken: a million made-up jobs, of which nine in ten
-- are rejects. They have 60 causes, and every reject has two.

INSERT INTO winnow_private.batch (task, name) VALUES ('products', 'broken');

INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, finished_at, version, models, model,
                                status, record, reason, error, problems)
SELECT b.id, 'a' || n, decode(md5('broken' || n), 'hex'), now(), n, now(), other.version, other.models, 'main',
       CASE WHEN bad THEN 'rejected' ELSE 'succeeded' END,
       CASE WHEN NOT bad THEN json_build_object('brand', 'Acme ' || n, 'ram_gb', 16, 'weight_kg', 1.6, 'price', n % 2000) END,
       CASE WHEN bad THEN 'invalid_output' END, CASE WHEN bad THEN field || ': ' || message END,
       CASE WHEN bad THEN json_build_array(json_build_object('kind', 'schema', 'path', field, 'message', message),
                                           json_build_object('kind', 'schema', 'path', 'extra_' || n % 57, 'message', 'unknown field')) END
FROM generate_series(1, 1000000) n,
LATERAL (SELECT n / 10 % 10 <> 5 AS bad, (ARRAY['ram_gb', 'weight_kg', 'price'])[n % 3 + 1] AS field,
                format('expected a number, found "about %s"', n) AS message) p,
(SELECT version, models FROM winnow_private.job LIMIT 1) other, winnow_private.batch b
WHERE b.name = 'broken'
ORDER BY n;

INSERT INTO winnow_private.document (job, text)
SELECT id, repeat('The Acme ' || sequence || ' weighs 1.6 kg and has 16 GB of memory. ', 6) FROM winnow_private.job
WHERE batch = (SELECT id FROM winnow_private.batch WHERE name = 'broken');
