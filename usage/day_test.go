package usage

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func TestDaysFollowClockChanges(t *testing.T) {
	for _, tc := range []struct {
		zone, date, start string
		hours             float64
	}{
		{"America/New_York", "2027-03-14", "00:00-05:00", 23},
		{"America/New_York", "2027-11-07", "00:00-04:00", 25},
		{"America/Havana", "2024-03-10", "01:00-04:00", 23}, // no midnight
		{"America/Havana", "2024-11-03", "00:00-04:00", 25}, // two of them
		{"Asia/Amman", "2020-10-30", "00:00+03:00", 25},
		{"Australia/Lord_Howe", "2024-10-06", "00:00+10:30", 23.5},
		{"Pacific/Kiritimati", "2027-01-02", "00:00+14:00", 24},
	} {
		day := must(parseDate(tc.date, time.Time{}, must(time.LoadLocation(tc.zone))))
		want(t, tc.zone, day.start.Format("2006-01-02 15:04Z07:00"), tc.date+" "+tc.start)
		want(t, tc.zone+" hours", day.end.Sub(day.start).Hours(), tc.hours)
	}
}

func TestEveryMomentIsInItsDay(t *testing.T) {
	seeded(t, 500, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom([]string{"America/Santiago", "Asia/Beirut", "Pacific/Apia", "Asia/Kathmandu"}).Draw(t, "zone")))
		at := time.Unix(rapid.Int64Range(13e8, 2e9).Draw(t, "time"), 0)
		day := dayOf(at, zone)
		if at.Before(day.start) || !at.Before(day.end) || !dayOf(day.end, zone).start.Equal(day.end) {
			t.Fatalf("%v is in %v to %v", at.In(zone), day.start, day.end)
		}
	})
}

func TestDatesAsPeopleTypeThem(t *testing.T) {
	now, zone := time.Date(2027, 1, 1, 20, 0, 0, 0, time.UTC), time.FixedZone("", 9*3600)
	for meaning, spellings := range map[string][]string{
		"2027-01-02":                {"2027-01-02", "2027-1-2", " 2027/01/02\r\n", "2027.1.2", "20270102", "Today", "2 jan 2027", "January 2, 2027"},
		"2027-01-01":                {"YESTERDAY", "Jan 1", "1 january", "this month", "2027-01", "Jan 2027", "01/2027", "january", "1d", "1/1/2027", "last 2 days"},
		"2026-12-31":                {"31/12/2026", "12/31/2026", "31.12.2026", "Dec 31", "2 days ago"},
		"2026-12-26":                {"7d", "7 Days", "1w"},
		"2026-12-28":                {"this week"},
		"2026-12-01":                {"last month", "dec"},
		"2024-02-29":                {"Feb 29"},
		"2027-01-01T05:00:00+09:00": {"24h"},
		"2027-01-02T19:30:00+09:00": {"2027-01-02T10:30:00Z", "2027-01-02t11:30:00+01:00", "2027-01-02 10:30:00Z"},
	} {
		for _, text := range spellings {
			want(t, text, must(parseDate(text, now, zone)).first(), meaning)
		}
	}
	for text, cause := range map[string]string{
		"01/02/2027": "ambiguous", "2.1.27": "ambiguous", "2027-02-30": "use today", "last spring": "use today", "2027": "use today",
	} {
		_, err := parseDate(text, now, zone)
		wantError(t, err, ErrBadDate)
		if message := fmt.Sprint(err); !strings.Contains(message, cause) || !strings.Contains(message, text) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParseDate(f *testing.F) {
	for _, seed := range []string{"today", "2027/1/2", "2 Jan 2027", "2027-01-02T10:30:00.5Z", "1/2/27"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parseDate(text, time.Unix(18e8, 0), time.UTC); err == nil && !p.start.Before(p.end) {
			t.Errorf("%q is %v to %v", text, p.start, p.end)
		}
	})
}
