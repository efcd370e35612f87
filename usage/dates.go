package usage

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// ParseDates reads a day, a month or a moment as people type it, and returns its start and the
// moment after its end. It fails with [ErrBadDate].
func ParseDates(text string, now time.Time, zone *time.Location) (start, end time.Time, err error) {
	p, err := parseDate(text, now, cmp.Or(zone, time.UTC))
	return p.start, p.end, err
}

func parseDate(text string, now time.Time, zone *time.Location) (span, error) {
	text, now = strings.TrimSpace(text), now.In(zone)
	if t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
		return momentOf(t.In(zone)), nil
	}
	words := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("-/.,_", r)
	}), " ")
	if p, ok := relativeDate(words, now); ok {
		return p, nil
	}
	if p, ok := calendarDate(words, now); ok {
		return p, nil
	}
	example := now.Format(time.DateOnly)
	if _, ok := parseAny(words, "1 2 2006", "1 2 06", "2 1 06"); ok {
		return span{}, fmt.Errorf("%w %q: the order of day and month is ambiguous unless the year comes first, as in %s", ErrBadDate, text, example)
	}
	return span{}, fmt.Errorf("%w %q: use today, yesterday, 7d, this month, a day such as %s, a month such as %s, or an RFC 3339 time",
		ErrBadDate, text, example, example[:7])
}

// relativeDate reads "today", "last month", "7d", "2 weeks ago", "last 30 days" and the like.
func relativeDate(words string, now time.Time) (span, bool) {
	year, month, day := now.Date()
	daysAgo := func(n int) span { return calendarDay(year, month, day-n, now.Location()) }
	sinceMonday := (int(now.Weekday()) + 6) % 7
	switch words {
	case "today":
		return daysAgo(0), true
	case "yesterday":
		return daysAgo(1), true
	case "this week":
		return span{daysAgo(sinceMonday).start, daysAgo(sinceMonday - 7).start}, true
	case "last week":
		return span{daysAgo(sinceMonday + 7).start, daysAgo(sinceMonday).start}, true
	case "this month":
		return calendarMonth(year, month, now.Location()), true
	case "last month":
		return calendarMonth(year, month-1, now.Location()), true
	}
	count, untilNow := strings.CutPrefix(strings.TrimSuffix(words, " ago"), "last ")
	unit := strings.TrimLeft(count, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(count, unit))
	if err != nil || n > 100_000 {
		return span{}, false
	}
	switch strings.TrimSuffix(strings.TrimSpace(unit), "s") {
	case "h", "hour":
		return momentOf(now.Add(-time.Duration(n) * time.Hour).Truncate(time.Second)), true
	case "w", "week":
		n *= 7
	case "d", "day":
	default:
		return span{}, false
	}
	if untilNow && n > 0 {
		return span{daysAgo(n - 1).start, daysAgo(0).end}, true
	}
	return daysAgo(n), true
}

// calendarDate reads a day or a month. Without its year, it is the latest one that has begun.
func calendarDate(words string, now time.Time) (span, bool) {
	zone := now.Location()
	day := func(t time.Time) (span, bool) { return calendarDay(t.Year(), t.Month(), t.Day(), zone), true }
	named := []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	if t, ok := parseAny(words, append(named, "2006 1 2", "20060102")...); ok {
		return day(t)
	}
	dayFirst, isDayFirst := parseAny(words, "2 1 2006")
	monthFirst, isMonthFirst := parseAny(words, "1 2 2006")
	switch {
	case isDayFirst && (!isMonthFirst || dayFirst.Equal(monthFirst)):
		return day(dayFirst)
	case isMonthFirst && !isDayFirst:
		return day(monthFirst)
	}
	if t, ok := parseAny(words, "2006 1", "1 2006", "Jan 2006", "January 2006"); ok {
		return calendarMonth(t.Year(), t.Month(), zone), true
	}
	const leapYearsApart = 8 // at most
	for year := now.Year(); year >= now.Year()-leapYearsApart; year-- {
		var p span
		if t, ok := parseAny(fmt.Sprint(words, " ", year), named...); ok {
			p, _ = day(t)
		} else if t, ok := parseAny(words, "Jan", "January"); ok {
			p = calendarMonth(year, t.Month(), zone)
		}
		if !p.start.IsZero() && !p.start.After(now) {
			return p, true
		}
	}
	return span{}, false
}

func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
