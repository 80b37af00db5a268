// Command semantic counts the semantic cache's hits, and its wrong hits, by threshold.
//
// It takes each document as if every other were in the cache with its gold record,
// and finds the nearest. A hit is wrong if that one's record is not its own. Since
// a real cache holds only some of the others, it also counts every pair.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"text/tabwriter"

	"winnow/bench/internal/rig"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/llm/provider"
	"winnow/internal/llm/transport"
)

var thresholds = []float64{0.8, 0.85, 0.9, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995}

type document struct {
	ID, Text string
	Record   json.RawMessage
	vector   []float64
}

type neighbour struct {
	similarity float64
	// unlike says that its record is another.
	unlike, reusable bool
}

func main() {
	log.SetFlags(0)
	endpoint := llm.Endpoint{APIKey: os.Getenv("EMBEDDINGS_API_KEY")}
	flag.StringVar(&endpoint.BaseURL, "url", "http://127.0.0.1:8081/v1", "the embeddings endpoint, as from `make embedder`; any key is in EMBEDDINGS_API_KEY")
	flag.StringVar(&endpoint.Model, "model", "all-minilm-l6-v2", "its name for the model")
	texts := flag.String("documents", "", "JSON Lines with id and text")
	gold := flag.String("gold", "", "JSON Lines with id and record")
	flag.Parse()

	docs, err := load(*texts, *gold)
	if err == nil {
		err = embed(transport.New(provider.For(endpoint), endpoint, nil), docs)
	}
	if err == nil {
		err = report(count(docs))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func load(textsPath, goldPath string) ([]document, error) {
	docs, textsErr := rig.ReadLines[document](textsPath)
	gold, goldErr := rig.ReadLines[document](goldPath)
	if err := errors.Join(textsErr, goldErr); err != nil {
		return nil, fmt.Errorf("give -documents and -gold: %w", err)
	}
	records := map[string]json.RawMessage{}
	for _, g := range gold {
		records[g.ID] = g.Record
	}
	for i, d := range docs {
		if docs[i].Record = records[d.ID]; docs[i].Record == nil {
			return nil, fmt.Errorf("%s has no record for %q", goldPath, d.ID)
		}
	}
	return docs, nil
}

func embed(client *transport.Client, docs []document) error {
	defer client.Close()
	for i, d := range docs {
		response := client.Call(context.Background(), llm.Request{Embed: true, Messages: []llm.Message{{Content: d.Text}}})
		if response.Failure != nil {
			return fmt.Errorf("%s: %s", d.ID, response.Failure.Message)
		}
		if err := json.Unmarshal([]byte(response.Reply), &docs[i].vector); err != nil {
			return fmt.Errorf("%s: the response holds no embedding: %w", d.ID, err)
		}
	}
	return nil
}

// tally counts, at one threshold, documents by their nearest neighbour, and then all pairs.
type tally struct{ near, unlike, reused, wrong, reusablePairs, wrongPairs int }

func count(docs []document) []tally {
	tallies := make([]tally, len(thresholds))
	for i, d := range docs {
		var neighbours []neighbour
		for j, other := range docs {
			if similarity := cosine(d.vector, other.vector); j != i && similarity >= thresholds[0] {
				neighbours = append(neighbours, neighbour{
					similarity, !jsonvalue.Equal(d.Record, other.Record), extract.Reusable(d.Text, other.Text, other.Record),
				})
			}
		}
		slices.SortFunc(neighbours, func(a, b neighbour) int { return cmp.Compare(b.similarity, a.similarity) })
		for t, threshold := range thresholds {
			for rank, n := range neighbours {
				if n.similarity >= threshold {
					tallies[t].add(n, rank == 0)
				}
			}
		}
	}
	return tallies
}

func (t *tally) add(n neighbour, isNearest bool) {
	for counter, counts := range map[*int]bool{
		&t.near: isNearest, &t.unlike: isNearest && n.unlike, &t.reused: isNearest && n.reusable,
		&t.wrong: isNearest && n.reusable && n.unlike, &t.reusablePairs: n.reusable, &t.wrongPairs: n.reusable && n.unlike,
	} {
		if counts {
			*counter++
		}
	}
}

func cosine(a, b []float64) float64 {
	var ab, aa, bb float64
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return ab / math.Sqrt(aa*bb)
}

func report(tallies []tally) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "threshold\thave a neighbour\twith another record\treused\twrongly\treusable pairs\twrong pairs\t")
	for i, t := range tallies {
		fmt.Fprintf(table, "%g\t%d\t%d\t%d\t%d\t%d\t%d\t\n", thresholds[i], t.near, t.unlike, t.reused, t.wrong, t.reusablePairs, t.wrongPairs)
	}
	return table.Flush()
}
