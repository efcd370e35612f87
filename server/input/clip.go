package input

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
)

// ParseClip reads the start and end of a part of a video. Either may be empty, which gives zero.
func ParseClip(start, end string) (from, to time.Duration, err error) {
	if from, err = parseOffset("start", start); err != nil {
		return 0, 0, err
	}
	if to, err = parseOffset("end", end); err == nil && strings.TrimSpace(end) != "" && to <= from {
		err = call.Invalid("end (%v) must come after start (%v)", to, from)
	}
	return from, to, err
}

// parseOffset reads seconds, MM:SS or H:MM:SS, also in the brackets that answers put
// around them, and lengths such as 1m30s.
func parseOffset(name, typed string) (time.Duration, error) {
	const latest = 1000 * time.Hour
	text := strings.ToLower(strings.Trim(typed, "[] \t\r\n"))
	if text == "" {
		return 0, nil
	}
	if offset, err := time.ParseDuration(strings.ReplaceAll(text, " ", "")); err == nil && offset >= 0 && offset <= latest {
		return offset, nil
	}
	var seconds float64
	fields := strings.Split(text, ":")
	for i, field := range fields {
		value, err := strconv.ParseFloat(field, 64)
		seconds = seconds*60 + value
		if err != nil || math.Signbit(value) || !(seconds <= latest.Seconds()) || i > 2 || i > 0 && value >= 60 || i < len(fields)-1 && strings.Contains(field, ".") {
			return 0, call.Invalid("%s must be seconds, MM:SS or H:MM:SS, not %.40q", name, typed)
		}
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
