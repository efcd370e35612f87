package providers

import (
	"net/http"
	"net/url"
	"strings"
)

// NewNetwork returns an adapter's transport. It honours the proxy variables,
// and keeps enough connections open for a batch.
func NewNetwork() *http.Transport {
	network := http.DefaultTransport.(*http.Transport).Clone()
	network.MaxIdleConnsPerHost = 16
	return network
}

// CheckBaseURL refuses an address that is set and cannot be used.
func CheckBaseURL(service, address string) error {
	if base, err := url.Parse(address); address != "" && (err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https") {
		return Errorf(BadRequest, "The base URL for %s is not an http:// or https:// address. Correct it or unset it.", service)
	}
	return nil
}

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
