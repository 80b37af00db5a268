package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

// The names in this file have moved to package report.

type transition struct{ *report.Reader }

type (
	AuditTally     = report.AuditTally
	BatchSummary   = report.BatchSummary
	Call           = report.Call
	Cause          = report.Cause
	Explanation    = report.Explanation
	FailingField   = report.FailingField
	Filter         = report.Filter
	Funnel         = report.Funnel
	ListedReject   = report.ListedReject
	ModelActivity  = report.ModelActivity
	Outcome        = report.Outcome
	PastCorrection = report.PastCorrection
	PastEvent      = report.PastEvent
	PastVerdict    = report.PastVerdict
	Precedent      = report.Precedent
	RejectExample  = report.RejectExample
	RejectFilter   = report.RejectFilter
	RejectGroup    = report.RejectGroup
	Selected       = report.Selected
	Selection      = report.Selection
	Setup          = report.Setup
	Slot           = report.Slot
	Snapshot       = report.Snapshot
	Spending       = report.Spending
	Standing       = report.Standing
	Story          = report.Story
	Unsure         = report.Unsure
	Usage          = report.Usage
	Verdict        = report.Verdict
	Yield          = report.Yield
)

const (
	JudgedWrong         = report.JudgedWrong
	NoField             = report.NoField
	ReplacedStampPrefix = report.ReplacedStampPrefix
	Right               = report.Right
	Wrong               = report.Wrong
)

var ModelsOf = report.ModelsOf

func lookUp[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], query string, args ...any) ([]T, error) {
	return db.LookUp(ctx, s.pool, scan, query, args...)
}
