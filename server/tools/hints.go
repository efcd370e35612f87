package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// unknown says where an argument belongs or what it resembles, and failing that lists the known ones.
func unknown(prefix, key string, known []param) error {
	key = fmt.Sprintf("%.60s", key)
	typed := foldName(key)
	distance := func(p param) int {
		if name := foldName(p.name); len(typed) > 3 && (strings.Contains(name, typed) || strings.Contains(typed, name)) {
			return 1 // "aspect" for "aspect_ratio"
		}
		return levenshtein.ComputeDistance(foldName(p.name), typed)
	}
	meant := nestedNames(prefix, key, known)
	if nearest := slices.MinFunc(known, func(a, b param) int { return cmp.Compare(distance(a), distance(b)) }); meant == nil &&
		distance(nearest) <= min(len(typed)/2, 2) {
		meant = []string{strconv.Quote(prefix + nearest.name)}
	}
	if meant != nil {
		return fmt.Errorf("unknown argument %q; did you mean %s?", prefix+key, strings.Join(meant, " or "))
	}
	return fmt.Errorf("unknown argument %q; the known ones are %s", prefix+key, namesOf(known))
}

func namesOf(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return strings.Join(names, ", ")
}

// nestedNames returns, quoted, the places within objects where key would be understood.
func nestedNames(prefix, key string, params []param) (places []string) {
	for _, p := range params {
		if p.answersTo(key) {
			places = append(places, strconv.Quote(prefix+p.name))
		}
		places = append(places, nestedNames(prefix+p.name+".", key, p.fields)...)
	}
	return places
}
