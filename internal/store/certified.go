package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store/internal/db"
)

// Outdated is the state of a certificate whose batch has changed too much for its sample to serve.
const Outdated certify.State = "outdated"

// CertificateSummary is a row of the view certificates, with what else its statement needs.
type CertificateSummary struct {
	Task             string        `json:"task"`
	Batch            string        `json:"batch"`
	State            certify.State `json:"state"`
	Target           float64       `json:"target"`
	LowerBound       *float64      `json:"lower_bound"`
	Sampled          int           `json:"sampled"`
	Wrong            int           `json:"wrong"`
	Planned          int           `json:"planned"`
	Accepted         int64         `json:"accepted_values"`
	Approved         int64         `json:"approved_values"`
	Held             int64         `json:"held_values"`
	JudgedRight      int64         `json:"judged_right_values"`
	Corrected        int64         `json:"corrected_values"`
	ChangedDocuments int64         `json:"changed_documents"`
	Cutoff           *float64      `json:"cutoff"`
	CreatedAt        time.Time     `json:"created_at"`
	UpdatedAt        time.Time     `json:"updated_at"`
	Number           int           `json:"certificate"`

	// Versions are the task versions of the models' records.
	Versions []string `json:"versions"`
	// Undrawn counts the records that served for fitting, or that an audit had judged wrong.
	Undrawn          int64 `json:"undrawn_records"`
	CorrectedRecords int64 `json:"corrected_records"`
	// Recalibrated says that the batch has newer confidences than those that the certificate goes by.
	Recalibrated bool `json:"recalibrated"`
	// Earlier lists the batch's other certificates that have verdicts.
	Earlier []EarlierCertificate `json:"earlier"`
}

// EarlierCertificate is how a certificate stood when it was replaced.
type EarlierCertificate struct {
	Target     float64       `json:"target"`
	State      certify.State `json:"state"`
	Sampled    int           `json:"sampled"`
	Wrong      int           `json:"wrong"`
	SameSample bool          `json:"same_sample"`
}

const selectCertificateSummary = `
	SELECT v.task, v.batch, v.state, v.target, v.lower_bound, v.sampled, v.wrong, v.planned, v.accepted_values, v.approved_values, v.held_values,
	       v.judged_right_values, v.corrected_values, v.changed_documents, v.cutoff, v.created_at, v.updated_at, v.certificate,
	       ARRAY(SELECT DISTINCT version FROM winnow_private.covered WHERE sample = c.sample ORDER BY 1),
	       (SELECT count(*) FROM winnow_private.covered WHERE sample = c.sample AND ranks IS NULL),
	       (SELECT count(*) FROM winnow_private.job j WHERE j.batch = $1 AND j.latest AND ` + db.IsCorrected + `), ` + isRecalibrated + `,
	       (SELECT coalesce(json_agg(json_build_object(
	                   'target', target, 'state', state, 'sampled', sampled, 'wrong', wrong, 'same_sample', sample = c.sample) ORDER BY id), '[]')
	        FROM winnow_private.certificate WHERE batch = $1 AND NOT in_force AND sampled > 0)
	FROM winnow_private.certificate c JOIN winnow.certificates v ON v.certificate = c.id
	WHERE c.id = $2`

// Summary describes the certificate in force. It reads every record of the batch.
func (c *Certifier) Summary(ctx context.Context, in Certificate) (CertificateSummary, error) {
	rows, _ := c.tx.Query(ctx, c.sql(selectCertificateSummary), c.batch, in.ID)
	return pgx.CollectOneRow(rows, pgx.RowToStructByPos[CertificateSummary])
}
