package providers

import (
	"net/url"
	"strings"
)

// CouldBeKey reports whether text has the form of an API key, and so fits in a header.
func CouldBeKey(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// Redact removes a secret from text.
func Redact(text, secret string) string {
	if secret == "" {
		return text
	}
	return strings.NewReplacer(secret, "[redacted]", url.QueryEscape(secret), "[redacted]").Replace(text)
}

// Excerpt makes one short line of a service's words. Redact them first, or the cut could leave half a secret.
func Excerpt(text string) string {
	const limit = 600
	if text = strings.Join(strings.Fields(text), " "); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
