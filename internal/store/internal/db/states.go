package db

// These are SQL conditions on a row of the table of jobs that is called j.
//
// A job that has an outcome also has the models that it came from, so that a change to the task can
// have it done again. There are three exceptions, which exclude each other: it is corrected, unreadable or pruned.
const (
	// IsCorrected holds for a job whose record a person gave.
	IsCorrected = `(j.correction IS NOT NULL)`
	// IsUnreadable holds for a job that was rejected with no model asked, because its input was unreadable or too long.
	IsUnreadable = `(j.status = 'rejected' AND j.models IS NULL AND j.model IS NULL AND j.reason IN ('unreadable', 'too_long'))`
	// IsPruned holds for a job whose document and replies were removed after a model had been asked.
	IsPruned = `(` + hasOutcome + ` AND j.models IS NULL AND NOT ` + IsCorrected + ` AND NOT ` + IsUnreadable + `)`

	// HasOriginal holds for a job whose file the ledger has.
	HasOriginal = `EXISTS (SELECT FROM winnow_private.document WHERE job = j.id AND media_type IS NOT NULL AND text <> ` + PrunedText + `)`
	// LacksDocument holds for a job that has nothing to show a model, and nothing to convert again.
	LacksDocument = `(` + IsUnreadable + ` AND NOT ` + HasOriginal + ` OR ` + IsPruned + `)`
	// CanBeRedone holds for a job that has an outcome and is none of the three.
	CanBeRedone = `(` + hasOutcome + ` AND j.models IS NOT NULL)`
	// CanResume holds for a job whose record follows from the replies of its round, which the task's own models gave under its version.
	CanResume = `(j.status = 'succeeded' AND j.models IS NOT NULL AND j.replay_model IS NULL AND NOT j.cached AND NOT ` + HasGrowth + `
		AND NOT EXISTS (SELECT FROM winnow_private.event e WHERE e.job = j.id AND e.round = j.round AND e.result = 'hit' AND e.kind <> 'neighbour')
		AND NOT EXISTS (SELECT FROM winnow_private.attempt a JOIN winnow_private.request_head h ON h.id = a.head
		                WHERE a.job = j.id AND a.round = j.round AND h.version <> j.version))`
	// IsModelRecord holds for a job whose record is current and came from a model.
	IsModelRecord = `(j.latest AND j.status = 'succeeded' AND NOT ` + IsCorrected + `)`
	// IsGold holds for a job whose whole record a person vouches for: she gave it, or judged it right in an audit, or
	// approved it, and nobody has found fault with it. Verdicts on single values are not enough, since a
	// record may lack values. Nor is a correction that has kept values of the model's which nobody has judged or approved.
	// A record that has grown is as [GoldByGrowth] says.
	IsGold = `(j.status = 'succeeded' AND NOT ` + HasWrongValue + ` AND coalesce(` + GoldByGrowth + `,
		CASE WHEN ` + IsCorrected + ` THEN NOT ` + keepsUnjudged + ` OR ` + IsApproved + ` ELSE ` + IsVouchedFor + ` END))`
	// GoldByGrowth is false for a record with new fields, and true for a gold one that has only lost some. It is NULL
	// for any other, and once a person has judged the whole record again.
	GoldByGrowth = `(SELECT is_gold FROM winnow_private.current_growth g WHERE job = j.id
		AND NOT EXISTS (SELECT FROM winnow_private.audit WHERE job = j.id AND audited_at > g.started_at)
		AND NOT EXISTS (SELECT FROM winnow_private.correction WHERE job = j.id AND corrected_at > g.started_at)
		AND NOT EXISTS (SELECT FROM ` + approvals + ` AND ended_at > g.started_at))`
	// HasGrowth holds for a job that has kept a record from an earlier round in its present one.
	HasGrowth = `EXISTS (SELECT FROM winnow_private.growth WHERE job = j.id AND round = j.round OFFSET 0)`
	// WholeRound is the round in which a job's document was last read whole.
	WholeRound = `coalesce((SELECT first_round FROM winnow_private.growth WHERE job = j.id AND round = j.round), j.round)`
	// HasWrongValue holds for a job whose record has a value that was judged wrong.
	HasWrongValue = `EXISTS (SELECT FROM winnow_private.current_verdict fault WHERE fault.job = j.id AND NOT fault.is_right)`
	keepsUnjudged = `EXISTS (SELECT FROM winnow_private.correction fix, jsonb_each_text(coalesce(fix.grown_kept, fix.kept)) kept WHERE fix.id = j.correction
		AND NOT EXISTS (SELECT FROM winnow_private.current_verdict WHERE job = j.id AND path = kept.value))`
	// IsVouchedFor holds for a job whose record an audit has judged right or, with no audit, a reviewer has approved.
	IsVouchedFor = `coalesce(` + LastAudit + `, ` + IsApproved + `)`
	// LastAudit is the latest verdict of an audit on a job's record, or NULL.
	LastAudit = `(SELECT is_right FROM winnow_private.audit
		WHERE job = j.id AND record::jsonb = j.record::jsonb ORDER BY audited_at DESC, id DESC LIMIT 1)`
	// The kind and the result let the index event_approved serve.
	approvals = `winnow_private.event
		WHERE job = j.id AND kind = 'review' AND result = 'approved' AND approved_key = winnow_private.record_key(j.record)`
	// IsApproved holds for a job whose record a person has approved by itself, in review or in a sheet.
	IsApproved = `EXISTS (SELECT FROM ` + approvals + `)`
	// ApprovedBy is who last approved a job's record, in review or in a sheet, or NULL.
	ApprovedBy = `(SELECT answered_by FROM ` + approvals + ` ORDER BY n DESC LIMIT 1)`
	// LateApproval is the N of the latest approval that a job's record got after it was accepted, or 0.
	LateApproval = `coalesce((SELECT max(n) FROM ` + approvals + ` AND claim IS NULL), 0)`
	hasOutcome   = `j.status IN ('succeeded', 'rejected')`
)

// PrunedText is the SQL literal that replaces a pruned document's text, and each of its replies.
const PrunedText = `'(pruned)'`

// SelectOriginal reads the media type and the bytes of the file that the job $1 is, unless it is pruned.
const SelectOriginal = `
	SELECT d.media_type, o.bytes
	FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id JOIN winnow_private.original o USING (digest)
	WHERE j.id = $1 AND d.media_type IS NOT NULL AND d.text <> ` + PrunedText
