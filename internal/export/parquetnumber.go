package export

import (
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/jsonvalue"
)

// Every file has the same DECIMAL, since a reader of several rounds them all to the type of the first.
// It has the most digits that readers take, and holds any float from 0.0001 to 1e18 as JSON spells it.
const (
	decimalDigits = 38
	decimalPlaces = 20
	decimalBytes  = 16
)

var twosComplement = new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)

func decimalValue(text string) (_ parquet.Value, fits bool) {
	n, fits := unscaled(text, decimalPlaces)
	if !fits {
		return parquet.Value{}, false
	}
	if n.Sign() < 0 {
		n.Add(n, twosComplement)
	}
	return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, decimalBytes))), true
}

func integerValue(text string) (_ parquet.Value, fits bool) {
	n, fits := unscaled(text, 0)
	if !fits || !n.IsInt64() {
		return parquet.Value{}, false
	}
	return parquet.Int64Value(n.Int64()), true
}

// unscaled moves a numeral's point to the right, if that gives a whole number of at most decimalDigits.
func unscaled(numeral string, places int) (_ *big.Int, fits bool) {
	d, ok := jsonvalue.ParseDecimal(numeral)
	digits := d.Point + places
	if !ok || digits < len(d.Digits) || digits > decimalDigits {
		return nil, false
	}
	n, _ := new(big.Int).SetString("0"+d.Digits+strings.Repeat("0", digits-len(d.Digits)), 10) // they are digits
	if d.Negative {
		n.Neg(n)
	}
	return n, true
}
