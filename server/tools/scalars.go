package tools

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/providers"
)

// readScalar returns a value, or else what it should have been. A string stands
// for its content, whatever was expected.
func readScalar(p param, content string, isString bool) (value any, want string) {
	word := strings.TrimSpace(content)
	switch {
	case p.kind == kindPath:
		return readPath(content, isString)
	case p.isPairs:
		return readPairs(word)
	case p.kind == kindJSON:
		if !json.Valid([]byte(content)) {
			return nil, "valid JSON"
		}
		return json.RawMessage(content), ""
	case p.kind.isNumeric():
		return readNumber(p, word)
	case p.kind == kindBoolean:
		return readBoolean(word)
	case !isString && isStructured(word):
		return nil, "a string"
	case p.choices != nil:
		return readChoice(p, word)
	case p.isToken:
		return word, ""
	}
	return content, ""
}

func readPairs(word string) (any, string) {
	const want = `names with their values, as {"Ann": "Kore"} or Ann=Kore`
	values := map[string]string{}
	if isStructured(word) {
		if json.Unmarshal([]byte(word), &values) != nil {
			return nil, want
		}
		return values, ""
	}
	for pair := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == ',' }) {
		name, value, found := strings.Cut(strings.Replace(pair, ":", "=", 1), "=")
		if !found {
			return nil, want
		}
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return values, ""
}

func readBoolean(word string) (any, string) {
	switch strings.ToLower(word) {
	case "true", "t", "1", "yes", "on":
		return true, ""
	case "false", "f", "0", "no", "off":
		return false, ""
	}
	return nil, "true or false"
}

func readNumber(p param, word string) (any, string) {
	value, ok := parseQuantity(p, strings.ToLower(word))
	if p.kind == kindPixels && math.Abs(value) >= 1 { // anything less is a share of the picture, more likely
		value = math.Round(value)
	}
	switch {
	case !ok && p.units["%"] == 1:
		return nil, "a percentage"
	case !ok || math.IsNaN(value) || math.IsInf(value, 0):
		return nil, "a number"
	case p.kind == kindPixels && value != math.Trunc(value):
		return nil, "a number of pixels"
	case p.bounds != nil && (value < p.bounds[0] || value > p.bounds[1]):
		return nil, fmt.Sprintf("from %g to %g", p.bounds[0], p.bounds[1])
	case p.kind != kindNumber && (value != math.Trunc(value) || math.Abs(value) > math.MaxInt32):
		return nil, "a whole number of ordinary size"
	}
	return value, ""
}

// parseQuantity reads a number with any unit that suits the argument.
func parseQuantity(p param, word string) (float64, bool) {
	if _, isShare := p.units["%"]; !isShare { // or a padding of 20px would be 20%
		word = strings.TrimSpace(strings.TrimSuffix(word, "px"))
	}
	if value, err := strconv.ParseFloat(word, 64); err == nil {
		return value, true
	}
	for unit, perWhole := range p.units {
		digits, hasUnit := strings.CutSuffix(word, unit)
		if value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64); hasUnit && err == nil {
			return value / perWhole, true
		}
	}
	if p.kind == kindBytes && !hasDecimalComma(word) {
		size, err := humanize.ParseBytes(word)
		return float64(size), err == nil
	}
	square, isSize := providers.ParsePixels(word) // an icon's 32x32
	return float64(square.X), isSize && square.X == square.Y && p.kind == kindPixels
}

// hasDecimalComma tells 1,5MB from 1,500KB. Dropping its comma would multiply it by ten.
func hasDecimalComma(word string) bool {
	_, after, found := strings.Cut(word, ",")
	return found && len(after)-len(strings.TrimLeft(after, "0123456789")) != 3
}

func readChoice(p param, word string) (any, string) {
	folded := foldName(word)
	for _, meant := range append([]string{folded}, synonymsOf(folded)...) {
		if i := slices.IndexFunc(p.choices, func(choice string) bool { return foldName(choice) == meant }); i >= 0 {
			return p.choices[i], ""
		}
	}
	if p.isToken {
		return word, ""
	}
	return nil, "one of " + strings.Join(p.choices, ", ")
}

// synonymsOf returns the choices, of any argument, that a folded word plainly means.
func synonymsOf(word string) []string {
	return strings.Fields(map[string]string{
		"topleft": "northwest", "upperleft": "northwest", "lefttop": "northwest", "nw": "northwest",
		"topright": "northeast", "upperright": "northeast", "righttop": "northeast", "ne": "northeast",
		"bottomleft": "southwest", "lowerleft": "southwest", "leftbottom": "southwest", "sw": "southwest",
		"bottomright": "southeast", "lowerright": "southeast", "rightbottom": "southeast", "se": "southeast",
		"top": "north start", "topcenter": "north", "bottom": "south end", "bottomcenter": "south",
		"left": "west start", "centerleft": "west", "right": "east end", "centerright": "east",
		"middle": "center", "centered": "center",
		"row": "horizontal", "column": "vertical", "normal": "over",
		"crop": "cover", "pad": "contain", "stretch": "fill",
		"0.5k": "512", "512px": "512", "1024": "1k", "2048": "2k", "4096": "4k",
		"360": "360p", "720": "720p", "1080": "1080p", "2160p": "4k",
		"aistudio": "gemini", "vertexai": "vertex",
	}[word])
}
