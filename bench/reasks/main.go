// Command reasks compares Winnow's re-asks with other ways to ask again, on a real model.
//
// Each way is one batch of the real program, and all batches share their first replies.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"

	"winnow/bench/internal/rig"
	"winnow/internal/stats"
)

// The batch with Winnow's own re-asks, and the batch that it is compared with.
const (
	defaultArm = "default"
	baseline   = "blind"
)

type options struct {
	url, model, output, instructions string
	schema, documents, gold, arms    string
	temperature                      float64
	skip, n, retries, cap            int
}

func main() {
	var o options
	flag.StringVar(&o.url, "url", "http://127.0.0.1:8080/v1", "the endpoint, as from `make model`; any key is in MODEL_API_KEY")
	flag.StringVar(&o.model, "model", "local", "its name for the model")
	flag.StringVar(&o.output, "output", "text", "the output mode: text, json_object or json_schema")
	flag.StringVar(&o.instructions, "instructions", "", "the task's instructions")
	flag.StringVar(&o.schema, "schema", "", "the task's JSON Schema")
	flag.StringVar(&o.documents, "documents", "", "JSON Lines with id and text; the last two serve as examples")
	flag.StringVar(&o.gold, "gold", "", "JSON Lines with id and record")
	flag.StringVar(&o.arms, "arms", "reply", "what to measure beside the default and a blind retry: any of reply, errors and hotter")
	flag.Float64Var(&o.temperature, "temperature", 0.5, "the model's temperature")
	flag.IntVar(&o.skip, "skip", 0, "how many documents to skip")
	flag.IntVar(&o.n, "n", 100, "how many documents to read")
	flag.IntVar(&o.retries, "retries", 1, "the most re-asks for a document")
	flag.IntVar(&o.cap, "max-output-tokens", 200, "the limit on a reply")
	rig.Main(o.compare)
}

func (o *options) compare(ctx context.Context, r *rig.Rig) error {
	arms := append([]string{"none", baseline}, strings.FieldsFunc(o.arms, func(c rune) bool { return c == ',' })...)
	if slices.ContainsFunc(arms[1:], func(arm string) bool { return rewrites[arm] == nil }) {
		return errors.New("-arms takes reply, errors and hotter, with commas between them")
	}
	p, err := o.prepare(r.Dir)
	if err != nil {
		return err
	}
	server := httptest.NewServer(p)
	defer server.Close()

	table := rig.Table("re-ask", "valid", "right values", "precision", "recall", "calls", "tokens", "precision - blind", "recall - blind")
	e := experiment{o, r, p, server.URL}
	arms = slices.Insert(arms, 2, defaultArm)
	for _, arm := range arms {
		if err := e.run(ctx, arm); err != nil {
			return err
		}
	}
	for _, arm := range arms {
		row, err := e.score(ctx, arm)
		if err != nil {
			return err
		}
		table.Add(row...)
	}
	return rig.Print(table)
}

type experiment struct {
	*options
	rig      *rig.Rig
	proxy    *proxy
	proxyURL string
}

func (e experiment) winnow(ctx context.Context, args ...string) ([]byte, error) {
	var out bytes.Buffer
	command := e.rig.Winnow([]string{"WINNOW_NATS_URL=" + e.rig.Services.NATSURL, "WINNOW_DATABASE_URL=" + e.rig.Services.DatabaseURL}, args...)
	command.Stdout = &out
	_, err := e.rig.Run(ctx, command)
	return out.Bytes(), err
}

// run makes one batch. Any arm but the default is a replay of the rejects, whose requests the proxy rewrites.
func (e experiment) run(ctx context.Context, arm string) error {
	rig.Progressf("running %s", arm)
	reasks := 0
	if arm == defaultArm {
		reasks = e.retries
	}
	err := e.writeConfig(e.rig.Dir, e.proxyURL, e.proxy.version, reasks)
	if err == nil {
		e.proxy.setRound(arm, 0)
		_, err = e.winnow(ctx, "run", taskName, documentsFile, "--batch", arm)
	}
	for round := 1; err == nil && round <= e.retries && rewrites[arm] != nil; round++ {
		e.proxy.setRound(arm, round)
		_, err = e.winnow(ctx, "replay", taskName, "--batch", arm, "--fresh")
	}
	return err
}

func (e experiment) score(ctx context.Context, arm string) ([]string, error) {
	args := []string{"eval", taskName, "--gold", goldFile, "--json", "--batch", arm}
	if arm != baseline {
		args = append(args, "--against", baseline)
	}
	out, err := e.winnow(ctx, args...)
	if err != nil {
		return nil, err
	}
	type measures struct{ Precision, Recall *stats.Range }
	var report struct {
		Batches []struct {
			measures
			Values struct{ Right int }
		}
		Paired measures
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return nil, err
	}
	var valid, calls, tokens int
	err = e.rig.DB.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE outcome = 'accepted'), count(*), sum(input_tokens + output_tokens)
		FROM winnow.attempts WHERE batch = $1 AND reply IS NOT NULL`, arm).Scan(&valid, &calls, &tokens)
	own := report.Batches[0]
	return []string{
		arm, rig.Whole(valid), rig.Whole(own.Values.Right), percent(own.Precision), percent(own.Recall), rig.Whole(calls), rig.Whole(tokens),
		percent(report.Paired.Precision), percent(report.Paired.Recall),
	}, err
}

func percent(r *stats.Range) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%.1f (%.1f to %.1f)", 100*r.Likely, 100*r.Low, 100*r.High)
}
