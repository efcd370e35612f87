package history

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Omitted stands where something was not kept.
const Omitted = "(not-kept)"

var unkeptPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bdata:(\w+/[\w.+-]+|;)[\w;=.+-]*,[^\s"'` + "`" + `]+|\b[a-z][a-z0-9+]*://[^\s"<>` + "`" + `]+`)
})

// scrub returns text without its data URIs, and without the parts of its URLs that may hold a secret.
func scrub(text string) string {
	if isDataURI(text) { // as an argument, it may be 100 MB with line breaks
		return omitData(text)
	}
	return unkeptPattern().ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(found string) string {
		if strings.EqualFold(found[:len("data:")], "data:") {
			return omitData(found)
		}
		address := strings.TrimRight(found, `.,;:!?)]'\`)
		return scrubURL(address) + found[len(address):]
	})
}

func isDataURI(text string) bool {
	header, _, _ := strings.Cut(strings.ToLower(text[:min(len(text), 200)]), ",")
	return strings.HasPrefix(header, "data:") && strings.HasSuffix(header, ";base64")
}

// omitData leaves enough to tell a call's data URIs apart.
func omitData(uri string) string { return fmt.Sprintf("data:%s%x", Omitted, xxhash.Sum64String(uri)) }

func scrubURL(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if strings.EqualFold(scheme, "file") {
		return address
	}
	end := strings.IndexAny(rest+"?", "?#")
	place, query := rest[:end], rest[end:]
	host, _, _ := strings.Cut(place, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		place = Omitted + place[at:]
	}
	switch host = "." + strings.ToLower(host); {
	case query == "":
	case strings.HasSuffix(host, ".youtube.com"), host == ".youtu.be": // the video is named there, and is public
		values, _ := url.ParseQuery(query[1:])
		if query = ""; values.Has("v") {
			query = "?v=" + url.QueryEscape(values.Get("v"))
		}
	default:
		query = "?" + Omitted
	}
	return scheme + "://" + place + query
}

// scrubValue is scrub for every string in normalised arguments, which it leaves as they were.
func scrubValue(value any) any {
	switch value := value.(type) {
	case string:
		return scrub(value)
	case json.RawMessage:
		return scrub(string(value))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = scrubValue(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = scrubValue(field)
		}
		return fields
	}
	return value
}
