package rig

import (
	"bytes"
	"encoding/json"
	"os"

	"winnow/internal/charset"
)

// ReadLines decodes a file of JSON Lines.
func ReadLines[T any](path string) (lines []T, err error) {
	data, err := os.ReadFile(path)
	for decoder := json.NewDecoder(charset.UTF8.NewReader(bytes.NewReader(data))); err == nil && decoder.More(); {
		var line T
		err = decoder.Decode(&line)
		lines = append(lines, line)
	}
	return lines, err
}
