package batchhttp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/apierror"
	"winnow/internal/llm/internal/jsonbody"
)

// maxLineBytes is many times the largest reply that a model can write.
const maxLineBytes = 128 << 20

// Emit passes a result on. Its error must end the reading.
type Emit func(llm.BatchResult) error

var errStopped = errors.New("no more results are wanted")

// Results yields what read emits, and then its error if it has one.
func Results(read func(Emit) error) iter.Seq2[llm.BatchResult, error] {
	return func(yield func(llm.BatchResult, error) bool) {
		err := read(func(result llm.BatchResult) error {
			if !yield(result, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(llm.BatchResult{}, FailureOf(err))
		}
	}
}

// ResultFormat describes a provider's file of results, which has a line of JSON for each.
type ResultFormat struct {
	// IDName is the member that names a line's request.
	IDName string
	// Parse gives no ID for a line that names no request. It must not keep the line.
	Parse func(line []byte) llm.BatchResult
}

// Read emits the results in a file, and returns the file's size. It passes over a line that is damaged or
// too long, which must not hold up the others. It fails if the file may have been cut inside a line, or is a proxy's page.
func (f ResultFormat) Read(resp *http.Response, emit Emit) (size int64, _ error) {
	var (
		lines     = lineReader{source: bufio.NewReaderSize(resp.Body, 64<<10)}
		isResults bool
		other     string // what the first line says that is no result
	)
	for ended := false; !ended; {
		line, err := lines.next()
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return 0, FailureOf(err)
		}
		if line = bytes.TrimSpace(jsonbody.WithoutBOM(line)); len(line) == 0 {
			continue
		}
		switch result := f.Parse(line); {
		case result.ID != "":
			isResults = true
			if err := emit(result); err != nil {
				return 0, err
			}
		case ended && EndsByClosing(resp) && line[0] == '{' && !json.Valid(line):
			return 0, Unusable("the results end inside a line")
		case bytes.Contains(line, []byte(strconv.Quote(f.IDName))):
			isResults = true
		case other == "":
			other = apierror.Read(line).Text()
		}
	}
	if !isResults && other != "" {
		return 0, Unusable("in place of the results came " + other)
	}
	return lines.size, nil
}

// EndsByClosing reports whether a response that was cut would look whole. To read any other that was cut fails.
func EndsByClosing(resp *http.Response) bool {
	return resp.ProtoMajor == 1 && resp.ContentLength < 0 && resp.TransferEncoding == nil && !resp.Uncompressed
}

// lineReader differs from bufio.Scanner in that it goes on after a line that is too long.
type lineReader struct {
	source *bufio.Reader
	line   []byte
	size   int64
}

// next returns a line, or only its start if it is too long. The bytes hold until the next call.
func (r *lineReader) next() ([]byte, error) {
	for r.line = r.line[:0]; ; {
		part, err := r.source.ReadSlice('\n')
		if r.size += int64(len(part)); len(r.line) < maxLineBytes {
			r.line = append(r.line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return r.line, err
		}
	}
}
