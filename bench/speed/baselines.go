package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v5"
	openai "github.com/sashabaranov/go-openai"
	"golang.org/x/sync/errgroup"

	"winnow/bench/internal/rig"
)

// caller does the least that any pipeline must: one call, and a check of its reply.
type caller struct {
	client    *openai.Client
	transport *http.Transport
	schema    *jsonschema.Schema
}

func (b *bench) newCaller() caller {
	transport := &http.Transport{MaxIdleConnsPerHost: b.concurrency}
	config := openai.DefaultConfig("")
	config.BaseURL, config.HTTPClient = b.endpoint.URL, &http.Client{Transport: transport, Timeout: time.Minute}
	return caller{openai.NewClientWithConfig(config), transport, jsonschema.MustCompileString("product.json", rig.Schema)}
}

func (c caller) extract(ctx context.Context, document string) (record string, err error) {
	response, err := c.client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{
		Model: "winnow-stand-in",
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: rig.Instructions},
			{Role: openai.ChatMessageRoleUser, Content: document},
		},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "product", Schema: json.RawMessage(rig.Schema), Strict: true},
		},
	})
	if err != nil {
		return "", err
	}
	if len(response.Choices) == 0 {
		return "", errors.New("the response has no choices")
	}
	record = response.Choices[0].Message.Content
	var value any
	if err := json.Unmarshal([]byte(record), &value); err != nil {
		return "", err
	}
	return record, c.schema.Validate(value)
}

// each has the benchmark's number of goroutines do something once for each document.
func (b *bench) each(ctx context.Context, group *errgroup.Group, do func(n int) error) {
	var taken atomic.Int64
	for range b.concurrency {
		group.Go(func() error {
			for n := int(taken.Add(1)); n <= b.documents && ctx.Err() == nil; n = int(taken.Add(1)) {
				if err := do(n - 1); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
}

// timeOwn measures a pipeline that runs in this process.
func (b *bench) timeOwn(ctx context.Context, name string, documents int, run func(context.Context) error) (pipeline, error) {
	if err := b.Flush(ctx); err != nil {
		return pipeline{}, err
	}
	before, began := b.CPU(os.Getpid(), b.endpoint.PID), time.Now()
	if err := run(ctx); err != nil {
		return pipeline{}, err
	}
	elapsed := time.Since(began)
	return pipeline{name, documents, elapsed, b.CPU(os.Getpid(), b.endpoint.PID).Since(before)}, nil
}

func (b *bench) measureCalls(ctx context.Context) (err error) {
	c := b.newCaller()
	defer c.transport.CloseIdleConnections()
	// The documents are made beforehand, and few, so as not to change how often this process collects garbage.
	documents := make([]string, 100)
	for n := range documents {
		documents[n] = rig.Document(n, rig.DocumentBytes)
	}
	b.calls, err = b.timeOwn(ctx, "go-openai call and validation only", b.documents, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		b.each(ctx, group, func(n int) error {
			_, err := c.extract(ctx, documents[n%len(documents)])
			return err
		})
		return group.Wait()
	})
	return err
}

// extracted is a record that waits for its commit.
type extracted struct {
	message jetstream.Msg
	record  string
}

// measureBaseline runs the least that is durable: take a message, call, validate,
// commit the records that have gathered, acknowledge. It keeps no document and no call.
func (b *bench) measureBaseline(ctx context.Context) (err error) {
	space, err := b.Space(ctx, "baseline", rig.Setup{URL: b.endpoint.URL})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, space.Remove(ctx)) }()
	if _, err := space.Enqueue(ctx, b.input); err != nil {
		return err
	}
	if _, err := b.DB.Exec(ctx, `CREATE TABLE baseline.record (id text PRIMARY KEY, record jsonb NOT NULL)`); err != nil {
		return err
	}
	consumer, err := b.JS.CreateConsumer(ctx, space.Stream(), jetstream.ConsumerConfig{
		Durable: "baseline", AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Hour, MaxAckPending: -1,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(2 * b.concurrency))
	if err != nil {
		return err
	}
	defer messages.Stop()

	c := b.newCaller()
	defer c.transport.CloseIdleConnections()
	measured, err := b.timeOwn(ctx, "The least durable pipeline", b.documents, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		context.AfterFunc(ctx, messages.Stop)
		ready := make(chan extracted, 2*b.concurrency)
		group.Go(func() error { return b.commitAll(ctx, ready) })
		b.each(ctx, group, func(int) error {
			message, err := messages.Next()
			if err != nil {
				return err
			}
			record, err := c.extract(ctx, string(message.Data()))
			if err != nil {
				return err
			}
			select {
			case ready <- extracted{message, record}:
			case <-ctx.Done():
			}
			return nil
		})
		return group.Wait()
	})
	if err != nil {
		return err
	}

	var rows int
	if err := b.DB.QueryRow(ctx, `SELECT count(*) FROM baseline.record`).Scan(&rows); err != nil {
		return err
	} else if rows != b.documents {
		return fmt.Errorf("%d documents gave %d rows", b.documents, rows)
	}
	b.baseline = measured
	return nil
}

func (b *bench) commitAll(ctx context.Context, ready <-chan extracted) error {
	for left := b.documents; left > 0; {
		var group []extracted
		select {
		case first := <-ready:
			group = append(group, first)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for range len(ready) {
			group = append(group, <-ready)
		}
		if err := b.commit(ctx, group); err != nil {
			return err
		}
		left -= len(group)
	}
	return nil
}

func (b *bench) commit(ctx context.Context, group []extracted) error {
	ids, records := make([]string, len(group)), make([]string, len(group))
	for i, e := range group {
		ids[i], records[i] = e.message.Headers().Get("Winnow-Id"), e.record
	}
	_, err := b.DB.Exec(ctx, `INSERT INTO baseline.record SELECT * FROM unnest($1::text[], $2::jsonb[]) ON CONFLICT DO NOTHING`, ids, records)
	for i := 0; i < len(group) && err == nil; i++ {
		err = group[i].message.Ack()
	}
	return err
}
