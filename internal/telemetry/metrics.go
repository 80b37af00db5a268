package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Counters are labelled by task and never by batch, whose names have no bound.
type metrics struct {
	registry *prometheus.Registry

	queueDepth, breaker                  *prometheus.GaugeVec
	jobs, calls, toolCalls               *prometheus.CounterVec
	tokens, cacheTokens, spend, unpriced *prometheus.CounterVec
	callSeconds, limiterSeconds          *prometheus.HistogramVec
	unannounced                          *prometheus.GaugeVec

	providerBatches, batchedRequests *prometheus.GaugeVec
	providerBatchesEnded             *prometheus.CounterVec
	// providerStages holds the labels that the two gauges have had.
	providerStages map[ProviderStage]bool
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.005, 2, 17) // 5 ms to over 5 minutes
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"model"})
	}
	return &metrics{
		registry:       registry,
		queueDepth:     gauge("winnow_queue_depth", "Messages of a batch in the stream, those being worked on included.", "task", "batch"),
		unannounced:    gauge("winnow_unannounced_results", "Changes of outcomes that are not yet announced on NATS."),
		breaker:        gauge("winnow_breaker_state", "0 when a model takes calls, 1 when it is down, 2 when it needs a person.", "model"),
		jobs:           counter("winnow_jobs_total", "Jobs that this worker has ended.", "task", "status", "reason", "fallback"),
		calls:          counter("winnow_calls_total", "Calls to models. Those with the purpose reask are retries.", "task", "model", "purpose", "outcome"),
		toolCalls:      counter("winnow_tool_calls_total", "Calls to tools, and to the checker as (verify).", "task", "tool", "outcome"),
		tokens:         counter("winnow_tokens_total", "Tokens billed, by kind: input or output.", "task", "model", "kind"),
		cacheTokens:    counter("winnow_cache_tokens_total", "Input tokens that went through the provider's cache, by kind: read or write.", "task", "model", "kind"),
		spend:          counter("winnow_spend_usd_total", "The cost of priced calls, in floating point; the ledger's is exact.", "task", "model"),
		unpriced:       counter("winnow_unpriced_calls_total", "Calls whose cost is unknown.", "task", "model"),
		callSeconds:    histogram("winnow_call_duration_seconds", "How long live calls took."),
		limiterSeconds: histogram("winnow_limiter_wait_seconds", "How long calls waited for a model's limits."),

		providerBatches:      gauge("winnow_provider_batches", "Provider batches that have not ended.", "task", "model", "state"),
		batchedRequests:      gauge("winnow_batched_requests", "Requests in such provider batches, or waiting for one.", "task", "model", "state"),
		providerBatchesEnded: counter("winnow_provider_batches_ended_total", "Provider batches that this worker has ended.", "task", "model", "state"),
		providerStages:       map[ProviderStage]bool{},
	}
}

// Queue notes how many messages a batch has in the stream.
func (t *Telemetry) Queue(task, batch string, messages int64) {
	if t != nil {
		t.metrics.queueDepth.WithLabelValues(task, batch).Set(float64(messages))
	}
}

// ForgetQueue drops the depth of a batch that the worker no longer watches.
func (t *Telemetry) ForgetQueue(task, batch string) {
	if t != nil {
		t.metrics.queueDepth.DeleteLabelValues(task, batch)
	}
}

// Unannounced notes how many changes are still to be announced.
func (t *Telemetry) Unannounced(changes int64) {
	if t != nil {
		t.metrics.unannounced.WithLabelValues().Set(float64(changes))
	}
}

// Breaker notes whether a model is down, and whether it needs a person.
func (t *Telemetry) Breaker(model string, down, stuck bool) {
	if t == nil {
		return
	}
	var state float64
	if stuck {
		state = 2
	} else if down {
		state = 1
	}
	t.metrics.breaker.WithLabelValues(model).Set(state)
}

// LimiterWait notes how long a call waited at a model's gate.
func (t *Telemetry) LimiterWait(model string, waited time.Duration) {
	if t != nil {
		t.metrics.limiterSeconds.WithLabelValues(model).Observe(waited.Seconds())
	}
}

func (m *metrics) countCall(task string, c Call) {
	a, usage := c.Attempt, c.Bill.Usage
	m.calls.WithLabelValues(task, a.Model, string(a.Purpose), string(a.Outcome)).Inc()
	if !a.Batched { // hours in a provider batch are no latency
		m.callSeconds.WithLabelValues(a.Model).Observe(a.Duration.Seconds())
	}
	m.tokens.WithLabelValues(task, a.Model, "input").Add(float64(usage.Input))
	m.tokens.WithLabelValues(task, a.Model, "output").Add(float64(usage.Output))
	if usage.Cached+usage.CacheWrite > 0 {
		m.cacheTokens.WithLabelValues(task, a.Model, "read").Add(float64(usage.Cached))
		m.cacheTokens.WithLabelValues(task, a.Model, "write").Add(float64(usage.CacheWrite))
	}
	if cost := c.Bill.Cost; cost.Valid {
		m.spend.WithLabelValues(task, a.Model).Add(cost.Decimal.InexactFloat64())
	} else {
		m.unpriced.WithLabelValues(task, a.Model).Inc()
	}
}
