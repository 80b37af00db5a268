package rules

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// maxCost bounds one evaluation, in units of about one operation. It counts
// steps, not time, so that a record gets the same result on any machine.
const maxCost = 2_000_000

// How much data a call may process for one unit.
const (
	bytesPerUnit        = 512
	matchedBytesPerUnit = 32 // against a regular expression
	itemsPerUnit        = 4
)

// costOptions bound a program. CEL's own prices are up to a unit for each
// character, at which one search of a long document would spend everything.
func costOptions(env *cel.Env) []cel.ProgramOption {
	var trackers []cost.TrackerOption
	for name, function := range env.Functions() {
		for _, overload := range function.OverloadDecls() {
			if args := overload.ArgTypes(); len(args) > 0 && args[0].Kind() == types.StringKind {
				trackers = append(trackers, cost.OverloadTracker(overload.ID(), func(args []ref.Val, result ref.Val) *uint64 {
					return prices{}.CallCost(name, overload.ID(), args, result)
				}))
			}
		}
	}
	return []cel.ProgramOption{cel.CostTracking(prices{}), cel.CostTrackerOptions(trackers...), cel.CostLimit(maxCost)}
}

// prices charges a call for the size of what it reads and makes.
type prices struct{}

// CallCost implements cost.ActualCostEstimator.
func (prices) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	units := 1 + sizeCost(function, result)
	for _, arg := range args {
		units += sizeCost(function, arg)
	}
	return new(uint64(units))
}

func sizeCost(function string, v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		if function == overloads.Matches {
			return len(v) / matchedBytesPerUnit
		}
		return len(v) / bytesPerUnit
	case fraction:
		return (v.Num().BitLen() + v.Denom().BitLen()) / 32
	case traits.Lister:
		// Appending to a list and measuring it do not walk it.
		if size, ok := v.Size().(types.Int); ok && function != operators.Add && function != overloads.Size {
			return int(size) / itemsPerUnit
		}
	}
	return 0
}
