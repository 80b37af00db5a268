package confidence

import (
	"math"

	"gonum.org/v1/gonum/optimize"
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

func (r *regression) probability(value row) float64 {
	logOdds := r.Intercept
	r.eachInput(value, func(t term) { logOdds += r.Weights[t.name] * t.x })
	return toConfidence(logOdds)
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
	right   []bool
	// weights is the latest solution, from which the next starts.
	weights []float64
}

type cell struct {
	column int
	x      float64
}

func newProblem(rows []row, right []bool) *problem {
	p := &problem{means: map[string]float64{}, columns: map[string]int{}, topics: []*topic{{isPlain: true}}, right: right}
	for i, s := range signals {
		p.means[s.name] = mean(each(rows, func(r row) float64 { return r.signals[i] }))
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
	p.weights = each(p.topics, func(t *topic) float64 { return t.prior })
	return p
}

// column finds or adds a column.
func (p *problem) column(name string, t *topic) int {
	if p.columns[name] == 0 {
		p.columns[name], p.topics = len(p.topics), append(p.topics, t)
	}
	return p.columns[name]
}

// solve finds the weights with the least loss, under an L2 penalty on all but the plain ones.
func (p *problem) solve(penalty float64) regression {
	// The optimizer asks for the loss and then for its slope at the same place, and one pass gives both.
	slope := make([]float64, len(p.weights))
	result, _ := optimize.Minimize(optimize.Problem{ // an error says only that it could improve no further
		Func: func(weights []float64) float64 { return p.loss(weights, penalty, slope) },
		Grad: func(gradient, _ []float64) { copy(gradient, slope) },
	}, p.weights, &optimize.Settings{GradientThreshold: tolerance, MajorIterations: mostIterations},
		&optimize.LBFGS{Linesearcher: &optimize.MoreThuente{}})
	p.weights = result.X
	r := regression{Intercept: p.weights[0], Weights: map[string]float64{}, Means: p.means}
	for name, column := range p.columns {
		r.Weights[name] = p.weights[column]
	}
	return r
}

// loss is the penalised log loss for each row. It leaves its gradient in slope.
func (p *problem) loss(weights []float64, penalty float64, slope []float64) (loss float64) {
	for i, w := range weights {
		cost, offset := penalty, w-p.topics[i].prior
		if p.topics[i].isPlain {
			cost = plainPenalty
		}
		loss, slope[i] = loss+cost*offset*offset/2, cost*offset
	}
	for i, cells := range p.rows {
		logOdds, label := 0.0, toNumber(p.right[i])
		for _, c := range cells {
			logOdds += weights[c.column] * c.x
		}
		loss += max(logOdds, 0) + math.Log1p(math.Exp(-math.Abs(logOdds))) - label*logOdds
		miss := sigmoid(logOdds) - label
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
