package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"
)

// An appender appends a value as JSON. Changing how one is spelt changes documents, which are then paid for again.
type appender func(dst []byte, v parquet.Value) []byte

const (
	timeLayout      = "15:04:05.999999999"
	timestampLayout = time.DateOnly + "T" + timeLayout
	secondsInDay    = 24 * 60 * 60
)

func appenderOf(typ parquet.Type, element format.SchemaElement) (_ appender, isBinary bool) {
	if _, ok := element.LogicalType.Value.(*format.Float16Type); ok {
		return appendFloat16, false
	}
	if element.ConvertedType.Valid && element.ConvertedType.V == deprecated.Interval {
		return appendInterval, false
	}
	switch logical := logicalType(typ).(type) {
	case *format.StringType, *format.EnumType:
		return func(dst []byte, v parquet.Value) []byte { return appendString(dst, v.ByteArray()) }, false
	case *format.JsonType:
		return appendJSON, false
	case *format.UUIDType:
		return appendUUID, false
	case *format.DecimalType:
		return decimalAppender(logical.Scale), false
	case *format.DateType:
		return appendDate, false
	case *format.TimeType:
		return timeOfDayAppender(logical.Unit.Value.Duration()), false
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timestampAppender(logical.Unit.Value.Duration(), timestampLayout+"-07:00"), false
		}
		return timestampAppender(logical.Unit.Value.Duration(), timestampLayout), false
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned, false
		}
	}
	return appendPlain, typ.Kind() == parquet.ByteArray || typ.Kind() == parquet.FixedLenByteArray
}

// appendPlain appends a value whose type says no more than how it is stored.
func appendPlain(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(v), 10)
	case parquet.Int96:
		return appendInt96(dst, v.Int96())
	case parquet.Float:
		return appendFloat(dst, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(dst, v.Double(), 64)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return appendBytes(dst, v.ByteArray())
	default:
		return append(dst, "null"...)
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendUnsigned(dst []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(dst, v.Uint64(), 10)
}

// appendString keeps bytes that are not UTF-8, so that the row can be rejected for them.
func appendString(dst, text []byte) []byte {
	if quoted, err := jsontext.AppendQuote(dst, text); err == nil {
		return quoted
	}
	dst = append(dst, '"')
	for _, b := range text {
		if b < ' ' || b == '"' || b == '\\' {
			dst = fmt.Appendf(dst, `\u%04x`, b)
		} else {
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

// appendBytes keeps text as it is, since older writers do not mark their strings.
func appendBytes(dst, data []byte) []byte {
	if utf8.Valid(data) && !bytes.ContainsFunc(data, isControl) && !bytes.HasPrefix(data, []byte(`\x`)) {
		return appendString(dst, data)
	}
	return append(hex.AppendEncode(append(dst, `"\\x`...), data), '"')
}

func isControl(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }

// appendJSON gives a string for what is not JSON after all.
func appendJSON(dst []byte, v parquet.Value) []byte {
	if value := jsontext.Value(v.ByteArray()); value.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return append(dst, bytes.TrimSpace(value)...)
	}
	return appendString(dst, v.ByteArray())
}

func appendUUID(dst []byte, v parquet.Value) []byte {
	b := v.ByteArray()
	return fmt.Appendf(dst, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func decimalAppender(scale int32) appender {
	return func(dst []byte, v parquet.Value) []byte {
		var unscaled big.Int
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			unscaled.SetInt64(integer(v))
		} else if b := v.ByteArray(); unscaled.SetBytes(b).BitLen() == 8*len(b) && len(b) > 0 { // two's complement
			unscaled.Sub(&unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		return append(dst, decimal.NewFromBigInt(&unscaled, -scale).StringFixed(scale)...)
	}
}

// appendFloat writes the fewest digits that give the number back, laid out as Python and DuckDB
// write them to text files: 2.0, 1e-05. NaN is how data frames say that a value is missing.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "null"...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, bits), ".0"...)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
}

func appendFloat16(dst []byte, v parquet.Value) []byte {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	return appendFloat(dst, math.Copysign(f, float64(int16(bits))), 32)
}

// appendDate takes the greatest number for infinity, as DuckDB does.
func appendDate(dst []byte, v parquet.Value) []byte {
	if days := integer(v); days == math.MaxInt32 || days == -math.MaxInt32 {
		return appendInfinity(dst, days)
	}
	return appendTime(dst, time.Unix(integer(v)*secondsInDay, 0), time.DateOnly)
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		return append(dst, `"-infinity"`...)
	}
	return append(dst, `"infinity"`...)
}

// timestampAppender is for a count of units since 1970.
func timestampAppender(unit time.Duration, layout string) appender {
	inSecond := int64(time.Second / unit)
	return func(dst []byte, v parquet.Value) []byte {
		count := integer(v)
		if count == math.MaxInt64 || count == -math.MaxInt64 {
			return appendInfinity(dst, count)
		}
		return appendTime(dst, time.Unix(count/inSecond, count%inSecond*int64(unit)), layout)
	}
}

func timeOfDayAppender(unit time.Duration) appender {
	appendClock := timestampAppender(unit, timeLayout)
	return func(dst []byte, v parquet.Value) []byte {
		if time.Duration(integer(v))*unit == secondsInDay*time.Second {
			return append(dst, `"24:00:00"`...)
		}
		return appendClock(dst, v)
	}
}

// appendInt96 appends the timestamp of Spark and Impala: nanoseconds of a Julian day, in a zone that the file does not name.
func appendInt96(dst []byte, v deprecated.Int96) []byte {
	const julianDayOf1970 = 2440588
	return appendTime(dst, time.Unix((int64(int32(v[2]))-julianDayOf1970)*secondsInDay, int64(v[1])<<32|int64(v[0])), timestampLayout)
}

func appendTime(dst []byte, t time.Time, layout string) []byte {
	return append(t.UTC().AppendFormat(append(dst, '"'), layout), '"')
}

// appendInterval appends months, days and milliseconds as a duration of ISO 8601.
func appendInterval(dst []byte, v parquet.Value) []byte {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
	return fmt.Appendf(dst, `"P%dM%dDT%sS"`, part(0), part(1), decimal.New(int64(part(2)), -3))
}
