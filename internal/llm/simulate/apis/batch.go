package apis

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/wait"
)

// State is how far a batch has got, in no provider's words.
type State string

// The states.
const (
	Running    State = "running"
	Cancelling State = "cancelling"
	Completed  State = "completed"
	Cancelled  State = "cancelled"
	Expired    State = "expired"
	Failed     State = "failed"
)

// HasEnded reports whether a state is final.
func (s State) HasEnded() bool { return s != Running && s != Cancelling }

// Batch is a provider batch. Its methods do by hand what the passing of time would. They do nothing once it has ended.
type Batch struct {
	ID string

	server   *Server
	provider *provider
	api      *api
	model    string
	header   http.Header
	// label is OpenAI's metadata, or Gemini's display name.
	label any
	// input is the id of the file that the requests came in, if they did.
	input    string
	stranger bool
	// answering is held while a request is answered, so that none is billed after the batch's end.
	answering sync.Mutex

	// The server's lock guards the rest.
	requests                          []request
	answered, succeeded, tokens       int
	state                             State
	cause                             cause
	created, listed, cancelled, ended time.Time
	// outputs are the ids of the files of results, and results is for a provider that keeps them in no file.
	outputs          [2]string
	results          []byte
	deleted, touched bool
}

// request is one of a batch's. Its response is nil until it has been answered.
type request struct {
	id string
	// tag is what Gemini gives back beside the result of a request that came in no file.
	tag      jsontext.Value
	body     []byte
	response *response
}

// bytesPerToken stands in for a tokenizer.
const bytesPerToken = 4

// newBatch shuffles the requests, which are then answered and reported in that order.
func (s *Server) newBatch(p *provider, a *api, requests []request) *Batch {
	rand.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	b := &Batch{ID: newID(p.batchPrefix), server: s, provider: p, api: a, requests: requests, state: Running, created: time.Now()}
	b.listed = b.created.Add(s.options.ListingLag)
	for _, r := range requests {
		b.tokens += len(r.body) / bytesPerToken
	}
	return b
}

// hasRoomFor counts a batch that finds no room.
func (s *Server) hasRoomFor(b *Batch) bool {
	queued := b.tokens
	for _, other := range s.batches {
		if other.provider == b.provider && !other.state.HasEnded() && !other.stranger {
			queued += other.tokens
		}
	}
	if limit := s.options.QueuedTokens; limit > 0 && queued > limit {
		s.counters.QueueFull++
		return false
	}
	return true
}

// accept starts a batch, or has it fail a moment later if it has a cause to.
func (c *call) accept(b *Batch) {
	c.batch, b.header = b, c.r.Header.Clone()
	c.batches = append(c.batches, b)
	c.counters.Batches++
	c.hasBatches.Store(true)
	if b.cause != (cause{}) {
		b.requests, b.tokens = nil, 0
		c.after(0, func() { b.end(Failed) })
		return
	}
	c.after(cmp.Or(c.options.Expiry, b.provider.expiry), b.Expire)
	if takes := c.options.Takes; takes != Never {
		c.after(0, func() { b.work(takes) })
	}
}

// after does something later, unless the server is closed first. The caller holds the lock.
func (s *Server) after(delay time.Duration, do func()) {
	if delay == Never || s.ctx.Err() != nil {
		return
	}
	s.running.Go(func() {
		if wait.For(s.ctx, delay) == nil {
			do()
		}
	})
}

// work answers the requests evenly over some time, until the batch is cancelled.
func (b *Batch) work(takes time.Duration) {
	for i := range b.Len() {
		due := b.created.Add(time.Duration(float64(takes) * float64(i+1) / float64(b.Len())))
		if wait.For(b.server.ctx, time.Until(due)) != nil || b.State() != Running {
			return
		}
		b.Answer(1)
	}
	b.Finish()
}

func (b *Batch) cancel() {
	if s := b.server; b.state == Running {
		b.state, b.cancelled = Cancelling, time.Now()
		if !b.stranger {
			s.counters.Cancelled++
		}
		s.after(s.options.CancelTakes, b.Stop)
	}
}

// Len is the number of requests.
func (b *Batch) Len() int { return len(b.requests) }

// State is the batch's state now.
func (b *Batch) State() (state State) {
	b.server.locked(func() { state = b.state })
	return state
}

// Touched reports whether the client has tried to cancel or delete a stranger's batch.
func (b *Batch) Touched() (touched bool) {
	b.server.locked(func() { touched = b.touched })
	return touched
}

// Answer has up to n more requests answered, and billed. The batch goes on.
func (b *Batch) Answer(n int) {
	for n > 0 && b.answerNext() {
		n--
	}
}

func (b *Batch) answerNext() bool {
	b.answering.Lock()
	defer b.answering.Unlock()
	if b.State().HasEnded() || b.answered == b.Len() || b.server.ctx.Err() != nil {
		return false
	}
	r := &b.requests[b.answered]
	answer := b.server.ask(b.server.ctx, question{api: b.api, model: b.model, header: b.header, body: r.body, batch: b})
	b.server.locked(func() {
		r.response, r.body = answer, nil
		if b.answered++; answer.status == http.StatusOK {
			b.succeeded++
		}
	})
	return true
}

// Finish answers every request that is left, and ends the batch.
func (b *Batch) Finish() {
	b.Answer(b.Len())
	b.Stop()
}

// Stop ends the batch with what it has answered: as completed if that is all and it is not cancelling, and else as cancelled.
func (b *Batch) Stop() { b.end(Completed) }

// Expire ends the batch with what it has answered.
func (b *Batch) Expire() { b.end(Expired) }

// Fail ends the batch with no results. code is one of OpenAI's. At Anthropic, where no batch fails, each request does.
func (b *Batch) Fail(code, message string) {
	b.server.locked(func() { b.cause = cause{Code: code, Message: message} })
	b.end(Failed)
}

func (b *Batch) end(state State) {
	b.answering.Lock()
	defer b.answering.Unlock()
	b.server.locked(func() {
		if b.state.HasEnded() {
			return
		}
		if state == Completed && (b.state == Cancelling || b.answered < b.Len()) {
			state = Cancelled
		}
		b.state, b.ended = state, time.Now()
		b.provider.publish(b)
		for i := range b.requests {
			b.requests[i] = request{}
		}
	})
}
