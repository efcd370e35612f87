package usage

import (
	"cmp"
	"fmt"
	"sort"
	"strings"
	"time"
)

// A period runs from start up to, but not including, end.
type period struct{ start, end time.Time }

// dayOf is the calendar day in zone that t falls in.
func dayOf(t time.Time, zone *time.Location) period {
	zone = cmp.Or(zone, time.UTC)
	year, month, day := t.In(zone).Date()
	return calendarDay(year, month, day, zone)
}

func calendarDay(year int, month time.Month, day int, zone *time.Location) period {
	return period{dayStart(year, month, day, zone), dayStart(year, month, day+1, zone)}
}

// dayStart searches for the first second of a date. time.Date cannot be asked for it: where clocks
// change at midnight, 00:00 happens twice or not at all.
func dayStart(year int, month time.Month, day int, zone *time.Location) time.Time {
	const reach = 24 * 60 * 60 // further than any zone is from UTC
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()
	earliest := midnight - reach
	seconds := sort.Search(2*reach, func(i int) bool {
		_, offset := time.Unix(earliest+int64(i), 0).In(zone).Zone()
		return earliest+int64(i+offset) >= midnight
	})
	return time.Unix(earliest+int64(seconds), 0).In(zone)
}

// parseDate reads a date as people type it, and returns that day. For a time it returns that moment.
func parseDate(text string, now time.Time, zone *time.Location) (period, error) {
	text = strings.TrimSpace(text)
	switch today := dayOf(now, zone); strings.ToLower(text) {
	case "today":
		return today, nil
	case "yesterday":
		return dayOf(today.start.Add(-time.Second), zone), nil
	}
	if t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
		return period{t.In(zone), t.In(zone).Add(time.Millisecond)}, nil
	}
	plain := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-/., ", r) }), " ")
	for _, layout := range []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"} {
		if t, err := time.Parse(layout, plain); err == nil {
			return calendarDay(t.Year(), t.Month(), t.Day(), zone), nil
		}
	}
	for _, layout := range []string{"1 2 2006", "2 1 2006", "1 2 06", "2 1 06"} {
		if _, err := time.Parse(layout, plain); err == nil {
			return period{}, fmt.Errorf("%w %q: the order of day and month is ambiguous unless the year comes first, as in %s",
				ErrBadDate, text, now.In(zone).Format(time.DateOnly))
		}
	}
	return period{}, fmt.Errorf("%w %q: use today, yesterday, a day such as %s, or an RFC 3339 time",
		ErrBadDate, text, now.In(zone).Format(time.DateOnly))
}

// String names a day by its date, and a moment by its time.
func (p period) String() string {
	if p.end.Sub(p.start) == time.Millisecond {
		return p.start.Format(time.RFC3339Nano)
	}
	return p.start.Format(time.DateOnly)
}
