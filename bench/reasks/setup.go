package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"winnow/bench/internal/rig"
	"winnow/internal/jsonvalue"
	"winnow/internal/task"
)

const (
	taskName      = "reasks"
	documentsFile = "documents.jsonl"
	goldFile      = "gold.jsonl"
	exampleCount  = 2
)

type object = map[string]any

type line struct {
	ID     string          `json:"id"`
	Text   string          `json:"text,omitempty"`
	Record json.RawMessage `json:"record,omitempty"`
}

// prepare writes the sample into a folder, and returns a proxy that knows its task.
func (o *options) prepare(dir string) (*proxy, error) {
	schema, schemaErr := os.ReadFile(o.schema)
	docs, docsErr := rig.ReadLines[line](o.documents)
	gold, goldErr := rig.ReadLines[line](o.gold)
	if err := errors.Join(schemaErr, docsErr, goldErr); err != nil {
		return nil, fmt.Errorf("give -schema, -documents and -gold: %w", err)
	}
	if o.skip < 0 || o.n < 1 || o.skip+o.n+exampleCount > len(docs) || !slices.EqualFunc(docs, gold, func(d, g line) bool { return d.ID == g.ID }) {
		return nil, fmt.Errorf("the two files need the same ids in the same order, and %d more than -skip and -n", exampleCount)
	}

	def := task.Definition{Schema: string(schema), Instructions: o.instructions, GroundAll: true}
	for i := len(docs) - exampleCount; i < len(docs); i++ {
		def.Examples = append(def.Examples, task.Example{Document: docs[i].Text, Record: gold[i].Record})
	}
	version, err := task.Compile(def)
	if err != nil {
		return nil, err
	}
	docs, gold = docs[o.skip:][:o.n], gold[o.skip:][:o.n]
	return newProxy(o, version, docs), errors.Join(writeLines(dir, documentsFile, docs), writeLines(dir, goldFile, gold))
}

func (o *options) writeConfig(dir, url string, v *task.Version, reasks int) error {
	var examples []object
	for _, e := range v.Examples {
		examples = append(examples, object{"document": e.Document, "record": string(e.Record)})
	}
	config := object{
		"models": object{"main": object{
			"base_url": url, "model": o.model, "output": o.output, "temperature": o.temperature,
			"max_output_tokens": o.cap, "concurrency": 8, "timeout": "1h",
		}},
		"tasks": object{taskName: object{
			"schema": json.RawMessage(v.Definition.Schema), "instructions": v.Instructions, "examples": examples, "grounded": true,
			"models": "main", "max_retries": reasks, "limits": object{"time": "24h"},
		}},
	}
	return os.WriteFile(filepath.Join(dir, "winnow.yaml"), jsonvalue.Encode(config), 0o600)
}

func writeLines(dir, name string, lines []line) error {
	var text []byte
	for _, l := range lines {
		text = append(append(text, jsonvalue.Encode(l)...), '\n')
	}
	return os.WriteFile(filepath.Join(dir, name), text, 0o600)
}
