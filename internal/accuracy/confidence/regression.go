package confidence

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"winnow/internal/lists"
)

// regression is a logistic regression. Each signal counts by its distance from its mean over the labels.
type regression struct {
	Intercept float64            `json:"intercept"`
	Weights   map[string]float64 `json:"weights"`
	Means     map[string]float64 `json:"means"`
}

// eachInput visits the numbers that the weights apply to.
func (r *regression) eachInput(value row, visit func(term)) {
	for i, x := range value.signals {
		if s := &signals[i]; !math.IsNaN(x) {
			visit(term{s.name, s.topic, x - r.Means[s.name]})
		}
	}
	for _, t := range value.terms {
		visit(t)
	}
}

func (r *regression) probability(value row) float64 { return toConfidence(r.logOdds(value)) }

func (r *regression) logOdds(value row) float64 {
	logOdds := r.Intercept
	r.eachInput(value, func(t term) { logOdds += r.Weights[t.name] * t.x })
	return logOdds
}

// penalty is the strength of the L2 penalty on the weights of fields, and on those of all other signals but the plain ones.
type penalty struct{ fields, others float64 }

func (p penalty) on(t *topic) float64 {
	switch {
	case t.isPlain:
		return plainPenalty
	case t == whichField:
		return p.fields
	default:
		return p.others
	}
}

const (
	// plainPenalty only keeps a weight finite where a signal parts right from wrong without fail.
	plainPenalty = 0.1
	// tolerance is the largest slope of the mean loss at which a fit is done.
	tolerance      = 1e-4
	mostIterations = 200
)

// problem is labelled rows, with a column for each name. Column 0 is the intercept.
type problem struct {
	means   map[string]float64
	columns map[string]int
	topics  []*topic
	rows    [][]cell
	labels  []label
	// weights is the latest solution, from which the next starts.
	weights []float64
}

type cell struct {
	column int
	x      float64
}

func newProblem(rows []row, labels []label) *problem {
	p := &problem{means: map[string]float64{}, columns: map[string]int{}, topics: []*topic{{isPlain: true}}, labels: labels}
	for i, s := range signals {
		p.means[s.name] = mean(lists.Map(rows, func(r row) float64 { return r.signals[i] }))
		p.column(s.name, s.topic)
	}
	centred := regression{Means: p.means}
	for _, r := range rows {
		cells := []cell{{0, 1}}
		centred.eachInput(r, func(t term) {
			if t.x != 0 {
				cells = append(cells, cell{p.column(t.name, t.topic), t.x})
			}
		})
		p.rows = append(p.rows, cells)
	}
	p.weights = lists.Map(p.topics, func(t *topic) float64 { return t.prior })
	return p
}

// column finds or adds a column.
func (p *problem) column(name string, t *topic) int {
	if p.columns[name] == 0 {
		p.columns[name], p.topics = len(p.topics), append(p.topics, t)
	}
	return p.columns[name]
}

// solve gives the mean of the weights that have the least loss under each of some penalties.
func (p *problem) solve(penalties ...penalty) regression {
	weights := make([]float64, len(p.weights))
	for _, penalty := range penalties {
		p.minimize(penalty)
		floats.AddScaled(weights, 1/float64(len(penalties)), p.weights)
	}
	r := regression{Intercept: weights[0], Weights: map[string]float64{}, Means: p.means}
	for name, column := range p.columns {
		r.Weights[name] = weights[column]
	}
	return r
}

func (p *problem) minimize(penalty penalty) {
	// The optimizer asks for the loss and then for its slope at the same place, and one pass gives both.
	slope := make([]float64, len(p.weights))
	result, _ := optimize.Minimize(optimize.Problem{ // an error says only that it could improve no further
		Func: func(weights []float64) float64 { return p.loss(weights, penalty, slope) },
		Grad: func(gradient, _ []float64) { copy(gradient, slope) },
	}, p.weights, &optimize.Settings{GradientThreshold: tolerance, MajorIterations: mostIterations},
		&optimize.LBFGS{Linesearcher: &optimize.MoreThuente{}})
	p.weights = result.X
}

// loss is the log loss of a prediction, in a form that cannot overflow.
func (v label) loss(logOdds float64) float64 {
	return v.worth * (max(logOdds, 0) + math.Log1p(math.Exp(-math.Abs(logOdds))) - toNumber(v.right)*logOdds)
}

// loss is the penalised log loss for each row. It leaves its gradient in slope.
func (p *problem) loss(weights []float64, penalty penalty, slope []float64) (loss float64) {
	for i, w := range weights {
		cost, offset := penalty.on(p.topics[i]), w-p.topics[i].prior
		loss, slope[i] = loss+cost*offset*offset/2, cost*offset
	}
	for i, cells := range p.rows {
		logOdds, v := 0.0, p.labels[i]
		for _, c := range cells {
			logOdds += weights[c.column] * c.x
		}
		loss += v.loss(logOdds)
		miss := v.worth * (sigmoid(logOdds) - toNumber(v.right))
		for _, c := range cells {
			slope[c.column] += miss * c.x
		}
	}
	n := float64(len(p.rows))
	for i := range slope {
		slope[i] /= n
	}
	return loss / n
}
