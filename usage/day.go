package usage

import (
	"cmp"
	"sort"
	"time"
)

// A span runs from start up to, but not including, end.
type span struct{ start, end time.Time }

// dayOf is the calendar day in zone that t falls in.
func dayOf(t time.Time, zone *time.Location) span {
	zone = cmp.Or(zone, time.UTC)
	year, month, day := t.In(zone).Date()
	return calendarDay(year, month, day, zone)
}

func calendarDay(year int, month time.Month, day int, zone *time.Location) span {
	return span{dayStart(year, month, day, zone), dayStart(year, month, day+1, zone)}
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

func monthOf(t time.Time, zone *time.Location) span {
	zone = cmp.Or(zone, time.UTC)
	year, month, _ := t.In(zone).Date()
	return calendarMonth(year, month, zone)
}

func calendarMonth(year int, month time.Month, zone *time.Location) span {
	return span{dayStart(year, month, 1, zone), dayStart(year, month+1, 1, zone)}
}

func momentOf(t time.Time) span { return span{t, t.Add(time.Millisecond)} }

// first names the span's first day by its date, or a moment by its time.
func (p span) first() string { return p.name(p.start) }

// last is first for the other end.
func (p span) last() string { return p.name(p.end.Add(-time.Millisecond)) }

func (p span) name(t time.Time) string {
	if p.end.Sub(p.start) == time.Millisecond {
		return t.Format(time.RFC3339Nano)
	}
	return t.Format(time.DateOnly)
}
