package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"
)

// byteSize is a flag such as 16MiB.
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (*byteSize) Type() string     { return "size" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return errors.New("give a size above zero, such as 16MiB")
	}
	*b = byteSize(n)
	return nil
}

// share is a flag from 0 to 1, which may be written as a percentage.
type share struct {
	value float64
	isSet bool
}

func (*share) Type() string { return "share" }

func (s *share) String() string {
	if !s.isSet {
		return ""
	}
	return strconv.FormatFloat(s.value, 'g', -1, 64)
}

func (s *share) Set(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if isPercent {
		value /= 100
	}
	if err != nil || math.IsNaN(value) || value < 0 || value > 1 {
		return errors.New("give a share from 0 to 1, or a percentage such as 5%")
	}
	*s = share{value, true}
	return nil
}

// targetShare is a share of right values that is to be met. A number above 1 is a percentage even without its sign.
type targetShare struct{ share }

// lowestBareTarget is the lowest percentage that may lack its sign. Anything less is more likely a slip, such as 9.5 for 95.
const lowestBareTarget = 50

func (t *targetShare) Set(text string) error {
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > 1 {
		if number < lowestBareTarget {
			return fmt.Errorf("that is a very low target; if you mean it, write %s%%", text)
		}
		text += "%"
	}
	if t.share.Set(text) != nil || t.value == 0 {
		return errors.New("give a share above 0 and at most 100%, such as 95% or 0.95")
	}
	return nil
}

// dollars is a flag with an exact amount.
type dollars struct{ decimal.NullDecimal }

func (*dollars) Type() string { return "USD" }

func (d *dollars) String() string {
	if !d.Valid {
		return ""
	}
	return d.Decimal.String()
}

func (d *dollars) Set(text string) error {
	amount, err := decimal.NewFromString(strings.TrimPrefix(text, "$"))
	if err != nil || amount.IsNegative() || strings.ContainsAny(text, "eE") {
		return errors.New("give an amount in dollars, such as 75 or 0.50")
	}
	d.NullDecimal = decimal.NewNullDecimal(amount)
	return nil
}

// age is a flag with a length of time, which may be in days.
type age struct {
	value time.Duration
	isSet bool
}

func (*age) Type() string { return "duration" }

func (g *age) String() string {
	if !g.isSet {
		return ""
	}
	return g.value.String()
}

func (g *age) Set(text string) error {
	const mostDays = 100_000 // well within a Duration
	value, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 64)
		value = time.Duration(min(days, mostDays)) * 24 * time.Hour
	}
	if err != nil || value < 0 {
		return errors.New("give a length of time, such as 30d or 12h")
	}
	*g = age{value, true}
	return nil
}
