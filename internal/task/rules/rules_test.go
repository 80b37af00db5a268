package rules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/rules"
)

func decode(text string) any { return jsonvalue.Decode(json.RawMessage(text)) }

func compile(t testing.TB, check string) []*rules.Program {
	t.Helper()
	program, err := rules.Compile(check, "Broken.")
	if err != nil {
		t.Fatalf("%s: %v", check, err)
	}
	return []*rules.Program{program}
}

// Each check must hold, and its negation must be plainly false: not an error.
func TestChecksThatHold(t *testing.T) {
	t.Parallel()
	record := decode(`{
		"qty": 3, "price": 0.1, "total": 0.3, "two": 2, "twoPointZero": 2.0, "twoE": 0.2e1, "minus": -2.5,
		"id": 9007199254740993123, "nextID": 9007199254740993124, "huge": 123456789012345678901234567890,
		"fine": 0.1000000000000000000001, "name": "Acme X1", "none": null, "date": "2024-05-12", "text": "19.99",
		"tags": ["a", "b"], "sizes": [2, 1.5, 3.0], "empty": [],
		"lines": [{"sku": "B", "amount": 0.2}, {"sku": "A", "amount": 0.1}, {"sku": "C", "amount": 1}]}`)
	for _, check := range []string{
		`record.price > 0`, `record.qty > 0.5`, `0 < record.price`, `record.minus < 0`, `-record.minus == 2.5`,
		`record.qty * record.price == record.total`, `record.price + 0.2 == 0.3`, `0.1 + 0.2 == 0.3`,
		`record.total - record.price == 0.2`, `record.total / record.price == 3`, `record.qty / 2 == 1.5`,
		`1 / record.qty * 3 == 1`, `record.price + 1 == 1.1`, `record.qty * 2 * 0.5 == 3`,
		`record.two == record.twoPointZero && record.two == record.twoE`,
		`record.twoPointZero + 1 == 3`, `record.two + 0.5 == 2.5`, `record.twoPointZero % 2 == 0`,
		`record.total % 0.1 == 0`, `record.minus % 2 == -0.5`, `type(record.two) == type(record.twoPointZero)`,
		`record.id != record.nextID`, `record.id < record.nextID`, `record.id + 1 == record.nextID`,
		`record.id == 9007199254740993123`, `record.id * 10 > record.id`, `!(record.id in [9007199254740993124])`,
		`record.huge + 1 > record.huge`, `record.huge % 100 == 90`, `string(record.huge) == "123456789012345678901234567890"`,
		`record.fine > 0.1`, `record.fine == double("0.1000000000000000000001")`, `0.1 != record.fine`, `record.fine in [record.fine]`,
		`record.twoPointZero in [1, 2]`, `record.two in [2.0]`, `record.price in [0.1, 1]`, `record.sizes == [2.0, 1.5, 3]`,
		`record.tags[record.twoPointZero - 1] == "b"`, `record.name.substring(record.twoPointZero) == "me X1"`,
		`size(record.tags) * 1.5 == 3`, `size(record.tags) == 2.0`, `record.tags.size() > 1.5`, `(record.qty > 1 ? 1 : 0.5) == 1`, `size(record.tags) in [2.0]`, `math.round(size(record.tags) / 4) == 1`,
		`size(record.tags) == record.twoPointZero`,
		`double(record.qty) / size(record.tags) == 1.5`, `double(record.text) * 100 == 1999`, `int("42") == 42`, `int(record.minus) == -2`,
		`string(record.twoPointZero) == "2"`, `string(record.price) == "0.1"`,
		`math.abs(record.minus) == 2.5`, `math.floor(record.minus) == -3`, `math.ceil(record.minus) == -2`, `math.trunc(record.minus) == -2`,
		`math.round(record.minus) == -3`, `math.round(record.two) == 2`, `math.round(1.005, 2) == 1.01`, `math.round(10 / 3, 1) == 3.3`,
		`math.sqrt(record.two * 2.0) == 2`, `math.sign(record.minus) == -1`, `math.isFinite(record.two)`,
		`math.greatest(record.sizes) == 3`, `math.least(record.qty, record.price, 1) == 0.1`, `math.greatest(record.fine, 0.1) == record.fine`,
		`record.sizes.sort() == [1.5, 2, 3]`, `record.lines.sortBy(l, l.amount).map(l, l.sku) == ["A", "B", "C"]`,
		`record.lines.map(l, l.sku).sort()[0] == "A"`, `record.tags.distinct().size() == 2`,
		`record.lines.map(l, l.amount).sum() == 1.3`, `record.empty.sum() == 0`, `record.lines.all(l, l.amount > 0)`,
		`record.lines.filter(l, l.amount < 1).size() == 2`, `record.lines.exists_one(l, l.amount == 1.0)`,
		`record.sizes.all(i, s, i < 3 && s > 1)`, `sets.contains(record.tags, ["a"])`, `cel.bind(n, record.qty, n * n == 9)`,
		`"%.2f".format([record.two]) == "2.00"`,
		`record.name + "!" == "Acme X1!"`, `record.name < "B"`, `record.tags + ["c"] == ["a", "b", "c"]`, `record.name.matches("^[A-Z]")`,
		`timestamp(record.date + "T00:00:00Z") + duration("24h") > timestamp("2024-05-12T12:00:00Z")`,
		`document.lowerAscii().contains(record.name.lowerAscii())`,
		`meta.country == "DE" && meta.rate * 100 == 19`, `!has(meta.other)`,
		`record.none == null || record.none > 0`, `!has(record.absent) || record.absent > 0`, `record.?absent.orValue(1) > 0`,
	} {
		meta := json.RawMessage(`{"country": "DE", "rate": 0.19}`)
		if got := rules.Check(compile(t, check), record, "The ACME X1.", meta); got != nil {
			t.Errorf("%s: %v", check, got)
		}
		if got := rules.Check(compile(t, "!("+check+")"), record, "The ACME X1.", meta); len(got) != 1 || got[0].Message != "Broken." {
			t.Errorf("not %s: %v", check, got)
		}
	}
}

func TestRuleThatCannotBeEvaluatedIsAViolation(t *testing.T) {
	t.Parallel()
	record := decode(`{"a": null, "n": 0, "s": "x", "o": {}, "list": [1, null], "rows": [{}], "vast": 1e1000000}`)
	for check, cause := range map[string]string{
		`record.a > 0`:                     "a is null",
		`!(record.a <= 0)`:                 "a is null",
		`record.a.b == 1`:                  "a is null",
		`record.a.startsWith("x")`:         "a is null",
		`record.b > 0`:                     "b is absent",
		`record.b != 0`:                    "b is absent",
		`record.o.width > 0`:               "o.width is absent",
		`record.rows.all(r, r.qty > 0)`:    "no such key: qty",
		`record.s > 0`:                     "> does not work on a string and a number",
		`record.list.all(x, x > 0)`:        "> does not work on null and a number",
		`record.list.sum() > 0`:            "sum() cannot add null",
		`1 / record.n > 0`:                 "division by zero",
		`double(record.s) > 0`:             `"x" is not a number`,
		`record.vast > 0`:                  "a number is too large",
		`meta.country == "DE"`:             "no such key: country",
		`record.s`:                         "it gives a value of type string, not true or false",
		`math.round(record.n, -1) == 0`:    "math.round takes from 0 to 100 places",
		`record.a == null && 1 % 0 == 0.0`: "a is null; division by zero",
	} {
		want := "Broken. (The rule could not be checked: " + cause + ".)"
		if got := rules.Check(compile(t, check), record, "", nil); len(got) != 1 || got[0].Message != want {
			t.Errorf("%s: got %v, want %s", check, got, want)
		}
	}
}

func TestCompileNamesTheCause(t *testing.T) {
	t.Parallel()
	for check, want := range map[string]string{
		" ":                           "the check is empty",
		"record.a >":                  "Syntax error",
		"record.a = 1":                "column 10",
		"true &&\n  weight > 0":       "undeclared reference to 'weight'; a check can use record, document, meta and CEL's functions (line 2, column 3",
		"record.a.frobnicate()":       "frobnicate",
		"size(document)":              "true or false",
		"record.a + 1":                "true or false",
		"record.a * record.b":         "true or false",
		"size(document) * 1.5":        "true or false",
		`"yes"`:                       "true or false",
		`document.startsWith(true)`:   "no matching overload",
		`document > 5`:                "no matching overload",
		`size(document) == "5"`:       "no matching overload",
		`record.a.matches("(")`:       "invalid matches argument",
		`timestamp("May") < record.a`: "invalid timestamp argument",
	} {
		_, err := rules.Compile(check, "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want one line with %q", check, err, want)
		}
	}
}

func TestPathIsTheOnlyFieldNamed(t *testing.T) {
	t.Parallel()
	record := decode(`{"a": 1, "b": 2, "unit price": 1, "size": {"w": 1}, "lines": [{"qty": 1}]}`)
	for check, want := range map[string]string{
		`record.a > 5 && record.a < 9`:          "a",
		`record.a > record.b`:                   "",
		`has(record.size) && record.size.w > 5`: "size.w",
		`record["unit price"] > 5`:              "unit price",
		`record.lines[0].qty > 5`:               "lines[0].qty",
		`record.lines.all(l, l.qty > 5)`:        "lines",
		`document == "x"`:                       "",
	} {
		if got := rules.Check(compile(t, check), record, "", nil); len(got) != 1 || got[0].Path != want {
			t.Errorf("%s: got %v, want path %q", check, got, want)
		}
	}
}

func TestEveryBrokenRuleIsReportedInOrder(t *testing.T) {
	t.Parallel()
	var programs []*rules.Program
	for _, r := range []struct{ check, message string }{{"size(record) > 5", "Too few."}, {"true", ""}, {"record[0] > 1", ""}} {
		program, err := rules.Compile(r.check, r.message)
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, program)
	}
	record := decode(`[1, 2]`)
	want := []rules.Violation{{Message: "Too few."}, {Path: "[0]", Message: "This must hold: record[0] > 1"}}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if got := rules.Check(programs, record, "", nil); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
	wg.Wait()
}

func TestCostIsBounded(t *testing.T) {
	t.Parallel()
	record := decode(fmt.Sprintf(`{"n": [%s0], "big": 1e1000}`, strings.Repeat(`"a",`, 4000)))
	for check, want := range map[string]string{
		`record.n.all(a, record.n.all(b, "a" in record.n))`:                       "too many steps",
		`record.n.all(a, !document.contains("needle"))`:                           "too many steps",
		`cel.bind(x, record.big * record.big, cel.bind(y, x * x, y * y * y > 0))`: "too large",
	} {
		got := rules.Check(compile(t, check), record, strings.Repeat("x", 1<<20), nil)
		if len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("%s: got %v, want %q", check, got, want)
		}
	}
}

func TestLargestDocumentIsWithinTheCost(t *testing.T) {
	t.Parallel()
	document := strings.Repeat("lorem ipsum dolo", 1<<20-1) + "Acme"
	programs := compile(t, `document.lowerAscii().contains(record.brand) && document.contains("Acme")`)
	if got := rules.Check(programs, decode(`{"brand": "acme"}`), document, nil); got != nil {
		t.Error(got)
	}
}

func BenchmarkCheck(b *testing.B) {
	programs := compile(b, `record.qty * record.price == record.total`)
	record := decode(`{"qty": 3, "price": 0.1, "total": 0.3, "name": "Acme"}`)
	for b.Loop() {
		if rules.Check(programs, record, "", nil) != nil {
			b.Fatal("the rule does not hold")
		}
	}
}
