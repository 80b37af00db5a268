package rig

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"winnow/internal/llm/simulate"
)

// Endpoint is `winnow simulate`, in a process of its own.
type Endpoint struct {
	*Process
	// URL is its base URL.
	URL string
}

// Simulate starts a stand-in with some flags. An empty schemaFile stands for [Schema].
func (r *Rig) Simulate(ctx context.Context, schemaFile string, flags ...string) (*Endpoint, error) {
	// The stand-in reads only the task, and calls no model.
	config, err := r.WriteConfig(Setup{URL: "http://unused.invalid/v1", SchemaFile: schemaFile})
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.Cleanup(func() { _ = reader.Close() })
	args := append([]string{"simulate", "--config", config, "--listen", "127.0.0.1:0"}, flags...)
	p, err := r.Start(ctx, Command{Path: r.winnow, Args: args, Stdout: writer})
	if err = errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	url, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		_, cause := p.Wait()
		return nil, fmt.Errorf("the stand-in did not start: %w", errors.Join(cause, err))
	}
	return &Endpoint{p, strings.TrimSpace(url)}, nil
}

// Counters asks the stand-in what it has done so far.
func (e *Endpoint) Counters(ctx context.Context) (c simulate.Counters, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(e.URL, "/v1")+simulate.CountersPath, nil)
	if err != nil {
		return c, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return c, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&c)
	return c, err
}
