package export

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/jsonvalue"
)

// A numberType is a DECIMAL, or the zero value for a 64-bit integer.
type numberType struct{ precision, scale int }

// A column has the first of its types that holds the most of its values. There are few, so that files agree on them.
var (
	integerTypes = []numberType{{}, {38, 0}}
	// Readers can multiply the first by itself twice. They can also unite it with the second or third, and lose no digit.
	decimalTypes = []numberType{{27, 9}, {38, 20}, {38, 9}, {38, 30}, {38, 2}, {38, 0}}
)

// decimalBytes hold 38 digits, the most that readers take.
const decimalBytes = 16

func (t numberType) String() string {
	if t.precision == 0 {
		return "INT64"
	}
	return fmt.Sprintf("DECIMAL(%d,%d)", t.precision, t.scale)
}

func (t numberType) node() parquet.Node {
	if t.precision == 0 {
		return parquet.Int(64)
	}
	return parquet.Decimal(t.scale, t.precision, parquet.FixedLenByteArrayType(decimalBytes))
}

func (t numberType) holds(d jsonvalue.Decimal) bool {
	const int64Digits = 19
	switch {
	case len(d.Digits)-d.Point > t.scale:
		return false
	case t.precision == 0:
		return d.Point < int64Digits || d.Point == int64Digits && t.unscaled(d).IsInt64()
	default:
		return d.Point <= t.precision-t.scale
	}
}

func (t numberType) unscaled(d jsonvalue.Decimal) *big.Int {
	n, _ := new(big.Int).SetString("0"+d.Digits+strings.Repeat("0", t.scale+d.Point-len(d.Digits)), 10) // they are digits
	if d.Negative {
		n.Neg(n)
	}
	return n
}

var twosComplement = new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)

// value is for a number that the type holds.
func (t numberType) value(d jsonvalue.Decimal) parquet.Value {
	n := t.unscaled(d)
	if t.precision == 0 {
		return parquet.Int64Value(n.Int64())
	}
	if n.Sign() < 0 {
		n.Add(n, twosComplement)
	}
	return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, decimalBytes)))
}

// A numberColumn chooses among types by the numbers that it is shown.
type numberColumn struct {
	types []numberType
	// misses counts, for each type, the numbers that it does not hold.
	misses []int
	chosen int
}

func newNumberColumn(types ...numberType) *numberColumn {
	return &numberColumn{types: types, misses: make([]int, len(types))}
}

func (c *numberColumn) add(d jsonvalue.Decimal) {
	c.chosen = 0
	for i, t := range c.types {
		if !t.holds(d) {
			c.misses[i]++
		}
		if c.misses[i] < c.misses[c.chosen] {
			c.chosen = i
		}
	}
}

func (c *numberColumn) numberType() numberType { return c.types[c.chosen] }
