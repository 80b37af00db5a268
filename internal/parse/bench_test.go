package parse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"winnow/internal/task/schema"
)

// BenchmarkCleanReply reports the cost of Read as a multiple of a plain decode plus validation.
func BenchmarkCleanReply(b *testing.B) {
	s := compile(b, orderSchema)
	reply := `{"id": "SO-1042", "weight_kg": 12.75, "note": "` + strings.Repeat(`Leave it at the \"side\" door.\n`, 8) + `", "lines": [` +
		strings.Repeat(`{"sku": "KT-2041-BLUE", "gift": false}, `, 17) + `{"sku": "KT-7", "gift": true}]}`
	var plain, reader time.Duration
	for b.Loop() {
		start := time.Now()
		var value any
		decoder := json.NewDecoder(bytes.NewReader([]byte(reply)))
		decoder.UseNumber()
		err := decoder.Decode(&value)
		violations, _ := s.Validate(value, 1)
		middle := time.Now()
		result := Read(reply, s, Options{})
		plain, reader = plain+middle.Sub(start), reader+time.Since(middle)
		if err != nil || violations != nil || result.Record == nil {
			b.Fatal(err, violations, result.Problems)
		}
	}
	b.ReportMetric(float64(len(reply)), "bytes")
	b.ReportMetric(float64(reader)/float64(plain), "×plain")
}

// hostile replies are a head, a piece repeated up to any size, and a tail. None may be accepted.
var hostile = [][3]string{
	{"", "[", ""}, {"", "{", ""}, {"", `{"name":`, ""}, {"", "{a ", ""}, {"", "[a]", ""}, {"", `["a `, ""}, {"", `{'`, ""}, {"", "[#", ""},
	{"", "{/*", ""}, {"", "<think>", ""}, {"", "</think>", ""}, {"", `{"x":"` + "\n</think>\n", ""}, {"", `"{`, ""}, {"", `{\"`, ""}, {"", "{}", ""},
	{"", `{"x":1}`, ""}, {"", `{"x" 1}` + "\n", ""}, {"", `{"name":[]}`, ""}, {`{"name":[]}`, " x}", ""}, {`{"name":[]}`, "}", ""},
	{`{"name":"`, `a "b" `, ""}, {`{"name":"`, `", '`, ""}, {`{"name":"`, `5" `, ""}, {`{"name":"`, `”`, ""}, {`{"name":"`, `\d\n`, `"}`}, {`{"name":"`, `C:\a `, `\u0"}`},
	{`{"name":`, "(", ""}, {`{"name":a`, ")", "}"}, {`{"name":"a"`, " /**/", ""}, {`{"name":"a","size":`, "9", "}"}, {`{"name":"a","size":"`, "9,", `"}`},
	{`{"name":"a",`, `"size":1,"size":2,`, "}"}, {`{"name":"a","tags":[`, "true,", "[]]}"}, {`{"name":"a","tags":[`, "NaN,", "]}"}, {`{"name":"a","parts":[`, "{},", "{}]}"},
	{`{"name":"a","tags":"`, `[\"`, `"}`}, {`{"x":`, ":", ""}, {"", `"{\"x\":1}" `, ""},
}

func hostileReply(shape [3]string, size int) string {
	return shape[0] + strings.Repeat(shape[1], size/len(shape[1])) + shape[2]
}

func TestHostileRepliesAreRefused(t *testing.T) {
	s := compile(t, generatedSchema)
	for _, shape := range hostile {
		if result := read(t, hostileReply(shape, 8<<10), s, Options{}); result.Problems == nil {
			t.Errorf("%q gave %s", shape, outcome(result))
		}
	}
}

// BenchmarkHostile reports how the time for each byte changes when a reply is sixteen times as long.
// Linear time gives about 1, and quadratic time 16.
func BenchmarkHostile(b *testing.B) {
	const size, factor = 64 << 10, 16
	s := compile(b, generatedSchema)
	for _, shape := range hostile {
		b.Run(fmt.Sprintf("%q", shape[0]+shape[1]), func(b *testing.B) {
			short, long := hostileReply(shape, size), hostileReply(shape, factor*size)
			var shortTime, longTime time.Duration
			for b.Loop() {
				shortTime += timeReads(short, s, factor)
				longTime += timeReads(long, s, 1)
			}
			b.ReportMetric(float64(longTime)/float64(shortTime), "growth")
		})
	}
}

func timeReads(reply string, s *schema.Schema, times int) time.Duration {
	start := time.Now()
	for range times {
		Read(reply, s, Options{})
	}
	return time.Since(start)
}
