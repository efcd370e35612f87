package usage

import (
	"fmt"
	"regexp"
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

// ParseMoney reads a dollar amount such as "5" or "$0.25", exactly.
func ParseMoney(s string) (Money, error) {
	// No comma: "1,000" is $1 in much of the world.
	amount := regexp.MustCompile(`^\$?\s*(\d{0,9})(?:\.(\d{0,9}))?$`)
	parts := amount.FindStringSubmatch(strings.TrimSpace(s))
	if parts == nil || parts[1]+parts[2] == "" {
		return 0, fmt.Errorf("%q is not an amount of US dollars: write it like 5 or 0.25, with no comma", s)
	}
	nanos, err := strconv.ParseInt(parts[1]+(parts[2] + "000000000")[:9], 10, 64)
	return Money(nanos), err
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
