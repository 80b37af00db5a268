-- An approval is a person's word for a whole record. It releases the record's held values, but is no verdict on
-- any of them: people approve only what they choose to, and may do so without reading. So it has no part in a bound.

-- The record_key of the record that was approved. NULL for an answer that was given to many records at once.
ALTER TABLE winnow_private.event ADD COLUMN approved_key bytea;

-- A value is approved if it would be held but for an approval. One that is judged wrong, or whose record is, stays held.
CREATE OR REPLACE VIEW winnow_private.certified_value AS
SELECT j.id AS job, c.batch, v.path, v.corrected, v.is_right, v.in_set,
       v.held AND NOT (approval.stands AND v.is_right IS NULL) AS held, v.held AND approval.stands AND v.is_right IS NULL AS approved
FROM winnow_private.certificate c
JOIN winnow_private.job j ON j.batch = c.batch AND j.latest AND j.record IS NOT NULL
LEFT JOIN winnow_private.covered k ON k.sample = c.sample AND k.job = j.id,
LATERAL (
    SELECT CASE WHEN j.correction IS NULL AND k.version = j.version AND k.record_key = winnow_private.record_key(j.record)
                 AND NOT EXISTS (SELECT FROM winnow_private.value_verdict WHERE job = j.id)
                 AND NOT EXISTS (SELECT FROM winnow_private.audit WHERE digest = j.digest)
                 AND NOT EXISTS (SELECT FROM winnow_private.adoption WHERE job = j.id) THEN k.ranks END AS ranks
    OFFSET 0
) untouched,
LATERAL (
    SELECT CASE WHEN EXISTS (
               SELECT FROM winnow_private.event
               WHERE job = j.id AND kind = 'review' AND result = 'approved' AND approved_key = winnow_private.record_key(j.record) OFFSET 0)
           THEN (SELECT audit_verdict IS DISTINCT FROM 'wrong' FROM winnow_private.job_detail WHERE id = j.id) ELSE false END AS stands
    OFFSET 0
) approval,
LATERAL (
    SELECT key AS path, false AS corrected, NULL::boolean AS is_right, in_set, NOT in_set AS held
    FROM jsonb_each(untouched.ranks), LATERAL (SELECT (value::double precision >= c.cutoff) IS TRUE AS in_set) f
    UNION ALL
    SELECT * FROM winnow_private.standing_of(j.id, c.sample, c.cutoff) WHERE untouched.ranks IS NULL
) v
WHERE c.in_force;

CREATE OR REPLACE VIEW winnow.certificates AS
SELECT b.task, b.name AS batch,
       CASE WHEN NOT c.in_force THEN 'replaced'
            WHEN CASE WHEN c.state = 'certified' THEN (l.lower_bound >= c.target) IS NOT TRUE ELSE EXISTS (
                SELECT FROM winnow_private.draw d, LATERAL (SELECT FROM winnow_private.changed_job WHERE job = d.job LIMIT 1) changed
                WHERE d.sample = c.sample AND (c.state = 'failed' OR d.n > c.sampled AND d.n <= c.planned)) END THEN 'outdated'
            ELSE c.state END AS state,
       c.target, l.lower_bound, c.sampled, c.wrong, c.planned,
       n.accepted AS accepted_values, n.held AS held_values, n.judged AS judged_right_values, n.corrected AS corrected_values,
       n.changed AS changed_documents, c.cutoff, c.created_at, c.updated_at, c.id AS certificate, n.approved AS approved_values
FROM winnow_private.certificate c
JOIN winnow_private.batch b ON b.id = c.batch
LEFT JOIN LATERAL (
    SELECT count(*) FILTER (WHERE NOT held AND NOT approved) AS accepted,
           count(*) FILTER (WHERE approved) AS approved,
           count(*) FILTER (WHERE held) AS held,
           count(*) FILTER (WHERE is_right) AS judged,
           count(*) FILTER (WHERE corrected) AS corrected,
           count(*) FILTER (WHERE in_set AND NOT held AND NOT approved) AS accepted_in_set,
           c.most_wrong - greatest(c.wrong_in_set, count(*) FILTER (WHERE in_set AND NOT is_right)) AS most_wrong_left,
           (SELECT count(DISTINCT document_id) FROM winnow_private.changed_job WHERE batch = c.batch) AS changed
    FROM winnow_private.certified_value WHERE batch = c.batch AND c.in_force
    HAVING c.in_force
) n ON true,
LATERAL (
    SELECT CASE WHEN c.state = 'certified' AND n.accepted > 0 AND n.most_wrong_left >= 0 AND (n.accepted_in_set > 0 OR n.changed = 0) THEN
        least(c.bound, greatest(0, trunc(1 - n.most_wrong_left::numeric / n.accepted, 6)))
    END AS lower_bound
) l;

COMMENT ON COLUMN winnow.certificates.accepted_values IS 'The values that the sample, a verdict or a correction vouches for. NULL if replaced, as are the other counts.';
COMMENT ON COLUMN winnow.certificates.held_values IS 'The values that are neither accepted nor approved.';
COMMENT ON COLUMN winnow.certificates.approved_values IS 'The values that only an approval of their whole record has released. The bound does not cover them.';
