package usage

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Money is an amount in nano-dollars.
type Money int64

// The units of Money.
const (
	Cent   Money = 10_000_000
	Dollar Money = 100 * Cent
)

// maxMoney bounds what can be typed, well within an int64 of nano-dollars.
const maxMoney = 1_000_000_000 * Dollar

// ParseMoney reads a dollar amount as people type it: "5", "$0.25", "7 USD". It is exact to the
// nano-dollar. A comma is refused, since "1,000" is $1 in much of the world.
func ParseMoney(s string) (Money, error) {
	number := strings.ToLower(strings.TrimSpace(s))
	for _, unit := range []string{"usd", "us$", "$", "dollars", "dollar"} {
		number = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(number, unit), unit))
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if digits := whole + fraction; digits != "" && strings.Trim(digits, "0123456789") == "" {
		nanos, err := strconv.ParseInt(whole+(fraction + "000000000")[:9], 10, 64)
		if err == nil && Money(nanos) <= maxMoney {
			return Money(nanos), nil
		}
	}
	return 0, fmt.Errorf("%q is not an amount of US dollars: write it like 5 or 0.25, with no comma", s)
}

// String rounds to the cent, but keeps a further digit under ten cents and never shows a cost as
// nothing: "$1,204.50", "$0.039", "$0.0004".
func (m Money) String() string {
	if m < 0 {
		return "-" + (-m).String()
	}
	unit := Cent
	if m < 10*Cent {
		unit /= 10
	}
	for m > 0 && m < unit {
		unit /= 10
	}
	rounded := (m + unit/2) / unit * unit
	_, fraction, _ := strings.Cut(rounded.Decimal(), ".")
	return "$" + humanize.Comma(int64(rounded/Dollar)) + "." + fraction + "00"[min(len(fraction), 2):]
}

// Decimal is the exact number of dollars, such as "0.248776" or "5".
func (m Money) Decimal() string {
	if m < 0 {
		return "-" + (-m).Decimal()
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%09d", m/Dollar, m%Dollar), "0"), ".")
}

// MarshalJSON writes the exact number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.Decimal()), nil }

// UnmarshalJSON reads what MarshalJSON writes.
func (m *Money) UnmarshalJSON(data []byte) error {
	digits, negative := strings.CutPrefix(string(data), "-")
	amount, err := ParseMoney(digits)
	if negative {
		amount = -amount
	}
	*m = amount
	return err
}
