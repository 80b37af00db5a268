package jobs

import (
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// answerTimeout is waited for only when a process is frozen, or somebody listens
// without answering. If nobody listens, the server says so at once.
const answerTimeout = time.Second

// Announce answers [Queue.HasWorker] until the returned function is called: for
// one batch of some tasks or, if batch is empty, for all of their batches.
func (q *Queue) Announce(tasks []string, batch string) (stop func(), err error) {
	var subscriptions []*nats.Subscription
	stop = func() {
		for _, s := range subscriptions {
			_ = s.Unsubscribe()
		}
	}
	for _, task := range tasks {
		s, err := q.conn.Subscribe(q.workersSubject(Address{task, batch}), func(m *nats.Msg) { _ = m.Respond(nil) })
		if err != nil {
			stop()
			return nil, fmt.Errorf("announcing the task %s: %w", task, err)
		}
		subscriptions = append(subscriptions, s)
	}
	return stop, nil
}

// HasWorker reports whether a running worker takes a batch's jobs. It is for a command that has no ledger to ask.
func (q *Queue) HasWorker(address Address) bool {
	return q.isAnswered(q.workersSubject(Address{Task: address.Task}), "") || q.isAnswered(q.workersSubject(address), "")
}

func (q *Queue) isAnswered(subject, question string) bool {
	_, err := q.conn.Request(subject, []byte(question), answerTimeout)
	return err == nil
}

func (q *Queue) workersSubject(address Address) string {
	if address.Batch == "" {
		return q.requestSubject(address.Task)
	}
	return q.requestSubject("only-" + consumerName(address))
}

// requestSubject is where running processes answer requests. The stream does not store it.
func (q *Queue) requestSubject(token string) string {
	return strings.TrimSuffix(q.prefix, "jobs.") + "workers." + token
}
