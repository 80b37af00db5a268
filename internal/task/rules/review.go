package rules

import (
	"encoding/json"
	"math/big"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Signals say how a record was made, and how far it can be trusted. Only a condition for review
// can read them: they are no property of a reply, so no model could be asked to fix them.
type Signals struct {
	// Readings counts those of the document, with a record or without.
	Readings int
	// Unasked counts, by path, those of them that were not asked for a value of a grown record.
	Unasked map[string]int
	// Agreement is the lowest share of the readings that agree with the record in any place.
	Agreement *big.Rat
	Fallback  bool
	// Agreed and Confidence are by path. Agreed has every value, and Confidence is nil without a calibration.
	Agreed     map[string]int
	Confidence map[string]float64
}

func signalVariables() []cel.EnvOption {
	return []cel.EnvOption{
		cel.Variable("agreement", cel.DynType),
		cel.Variable("confidence", cel.DynType),
		cel.Variable("fallback", cel.BoolType),
		cel.Variable("values", cel.MapType(cel.StringType, cel.DynType)),
	}
}

// signalNames are the variables of [signalVariables].
var signalNames = []string{"agreement", "confidence", "fallback", "values"}

// CompileReview is [Compile] for a condition that may read [Signals] too.
func CompileReview(check, message string) (*Program, error) {
	return compile(check, message, signalVariables()...)
}

// CheckReview is [Check] for the programs of [CompileReview].
func CheckReview(programs []*Program, record any, document string, meta json.RawMessage, s Signals) []Violation {
	variables := recordVariables(record, document, meta)
	variables["agreement"] = func() ref.Val { return fromRat(s.Agreement) }
	variables["confidence"] = s.lowestConfidence
	variables["fallback"] = types.Bool(s.Fallback)
	variables["values"] = s.values
	return evaluate(programs, record, variables)
}

// NotCalibrated is in the reason for a review whose condition reads a confidence that the record lacks.
const NotCalibrated = "there is no confidence until `winnow calibrate` has run for this version of the task"

// errNotCalibrated makes a condition that reads a confidence fail, which sends the record to review.
func errNotCalibrated() ref.Val { return types.NewErr(NotCalibrated) }

func errUnlabelled() ref.Val { return types.NewErr(NotCalibrated + ", with labels for its new fields") }

func (s Signals) lowestConfidence() ref.Val {
	if s.Confidence == nil {
		return errNotCalibrated()
	}
	lowest := 1.0
	for path := range s.Agreed {
		confidence, ok := s.Confidence[path]
		if !ok {
			return errUnlabelled()
		}
		lowest = min(lowest, confidence)
	}
	return types.Double(lowest)
}

func (s Signals) values() ref.Val {
	values := make(map[string]any, len(s.Agreed))
	for path, agreed := range s.Agreed {
		confidence := errNotCalibrated()
		if known, ok := s.Confidence[path]; ok {
			confidence = types.Double(known)
		} else if s.Confidence != nil {
			confidence = errUnlabelled()
		}
		values[path] = map[string]any{"agreed": types.Int(agreed), "readings": types.Int(s.Readings - s.Unasked[path]), "confidence": confidence}
	}
	return types.NewStringInterfaceMap(types.DefaultTypeAdapter, values)
}
