package confidence

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"winnow/internal/lists"
)

// Tally counts labels, and the distinct documents that they are from.
type Tally struct {
	Documents int `json:"documents"`
	Values    int `json:"values"`
	Right     int `json:"right"`
	Wrong     int `json:"wrong"`
}

// Fewest is the least that a model is fitted to. With less, chance decides both the model and the figures that test it.
var Fewest = Tally{Documents: 20, Values: 50, Right: 10, Wrong: 10}

func tallyOf(values []label) Tally {
	documents := map[documentKey]bool{}
	for _, v := range values {
		documents[v.document] = true
	}
	right := lists.Count(values, func(v label) bool { return v.right })
	return Tally{len(documents), len(values), right, len(values) - right}
}

// Add counts the labels of further documents.
func (t *Tally) Add(more Tally) {
	*t = Tally{t.Documents + more.Documents, t.Values + more.Values, t.Right + more.Right, t.Wrong + more.Wrong}
}

// lacks says how many more labels are needed, and is nil if there are enough.
func (t Tally) lacks() *Tally {
	more := Tally{
		max(Fewest.Documents-t.Documents, 0), max(Fewest.Values-t.Values, 0), max(Fewest.Right-t.Right, 0), max(Fewest.Wrong-t.Wrong, 0),
	}
	if more == (Tally{}) {
		return nil
	}
	return &more
}

// Report says how well a model does. Its figures are cross-validated by document.
type Report struct {
	Tally `json:"labels"`
	// Needs is how many more labels a fit takes. If it is set, the rest is not.
	Needs *Tally `json:"needs,omitempty"`
	// AUROC is the chance that a right value has more confidence than a wrong one.
	AUROC *float64 `json:"auroc"`
	// AUROCLow and AUROCHigh are the ends of its 95% interval.
	AUROCLow    *float64 `json:"auroc_low,omitempty"`
	AUROCHigh   *float64 `json:"auroc_high,omitempty"`
	BeatsChance bool     `json:"beats_chance"`
	// CalibrationError is the mean distance between Predicted and Observed in Bands, by their sizes.
	CalibrationError *float64 `json:"calibration_error"`
	Bands            []Band   `json:"calibration,omitempty"`
	// Signals has the weightiest first, and Fields the weakest.
	Signals []Weight `json:"signals,omitempty"`
	Fields  []Field  `json:"fields,omitempty"`
}

// Band is the labels whose confidence is at least From, and less than To.
type Band struct {
	From   float64 `json:"from"`
	To     float64 `json:"to"`
	Values int     `json:"values"`
	// Predicted is their mean confidence, and Observed the share that is right.
	Predicted float64 `json:"predicted"`
	Observed  float64 `json:"observed"`
}

// Field is the labels of one field.
type Field struct {
	Field  string `json:"field"`
	Values int    `json:"values"`
	Wrong  int    `json:"wrong"`
	// IsWeak says that its values are right less often than those of all fields, by more than chance explains.
	IsWeak bool `json:"weak"`
	// byChance is how often a field that is as good as all together would have so few right values.
	byChance float64
}

// Weight is how much one kind of signal moves the confidence.
type Weight struct {
	Signal string `json:"signal"`
	// Share is its part of what all the kinds move it.
	Share float64 `json:"share"`
}

var bandEdges = []float64{0, 0.5, 0.7, 0.8, 0.9, 0.95, 1}

func (r *Report) assess(values []label, predicted []float64) {
	area := aurocOf(values, predicted)
	r.AUROC, r.AUROCLow, r.AUROCHigh, r.BeatsChance = &area.Likely, &area.Low, &area.High, area.Low > 0.5
	r.Fields = fieldsOf(values, float64(r.Right)/float64(r.Values))
	r.Bands = bandsOf(predicted, verdictsOf(values))
	r.CalibrationError = new(calibrationErrorOf(r.Bands))
}

func calibrationErrorOf(bands []Band) float64 {
	distances := lists.Map(bands, func(b Band) float64 { return math.Abs(b.Predicted - b.Observed) })
	return stat.Mean(distances, lists.Map(bands, func(b Band) float64 { return float64(b.Values) }))
}

func bandsOf(predicted []float64, right []bool) (bands []Band) {
	for n, to := range bandEdges[1:] {
		b := Band{From: bandEdges[n], To: to}
		for i, p := range predicted {
			if b.From <= p && p < b.To {
				b.Values, b.Predicted, b.Observed = b.Values+1, b.Predicted+p, b.Observed+toNumber(right[i])
			}
		}
		if b.Values > 0 {
			b.Predicted, b.Observed = b.Predicted/float64(b.Values), b.Observed/float64(b.Values)
			bands = append(bands, b)
		}
	}
	return bands
}

// weakBelow is the one-sided level of the test for a weak field. The test is exact, since many fields have few labels.
const weakBelow = 0.025

// fieldsOf orders the fields by how surely they are weak, so that one wrong value does not top the list.
func fieldsOf(values []label, overall float64) (fields []Field) {
	verdicts := map[string][]bool{}
	for _, v := range values {
		verdicts[v.field] = append(verdicts[v.field], v.right)
	}
	for name, list := range verdicts {
		right := lists.Count(list, func(isRight bool) bool { return isRight })
		byChance := distuv.Binomial{N: float64(len(list)), P: overall}.CDF(float64(right))
		fields = append(fields, Field{name, len(list), len(list) - right, byChance < weakBelow, byChance})
	}
	slices.SortFunc(fields, func(a, b Field) int {
		return cmp.Or(cmp.Compare(a.byChance, b.byChance), cmp.Compare(a.Field, b.Field))
	})
	return fields
}

// explain measures each topic by how far its signals together move the log odds of the labels.
func (r *regression) explain(rows []row) (weights []Weight) {
	moves := map[string][]float64{}
	for i, value := range rows {
		r.eachInput(value, func(t term) {
			if moves[t.topic.name] == nil {
				moves[t.topic.name] = make([]float64, len(rows))
			}
			moves[t.topic.name][i] += r.Weights[t.name] * t.x
		})
	}
	total := 0.0
	for _, topic := range slices.Sorted(maps.Keys(moves)) {
		if spread := stat.PopStdDev(moves[topic], nil); spread > 0 {
			weights, total = append(weights, Weight{topic, spread}), total+spread
		}
	}
	for i := range weights {
		weights[i].Share /= total
	}
	slices.SortStableFunc(weights, func(a, b Weight) int { return cmp.Compare(b.Share, a.Share) })
	return weights
}
