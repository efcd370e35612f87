package usage

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files
	"unicode"
)

// ParseZone loads a zone by its name, in any letter case. "Local" is the computer's own, whatever
// a process's TZ says, so that all processes agree on today. The error continues a sentence that
// starts with what was being set.
func ParseZone(text string) (*time.Location, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "local") {
		return computerZone(), nil
	}
	for _, name := range []string{text, titleCase(text), strings.ToUpper(text)} {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, errors.New("must be UTC, Local or a zone's name, such as America/New_York")
}

func computerZone() *time.Location {
	if runtime.GOOS == "windows" { // which has no TZ
		return time.Local
	}
	rules, _ := os.ReadFile("/etc/localtime")
	if zone, err := time.LoadLocationFromTZData("Local", rules); err == nil {
		return zone
	}
	return time.FixedZone("Local", 0)
}

func titleCase(text string) string {
	previous := '/'
	return strings.Map(func(r rune) rune {
		first := !unicode.IsLetter(previous)
		previous = r
		if first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, text)
}
