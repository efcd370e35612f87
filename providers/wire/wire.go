// Package wire is what the adapters share beneath their requests: it streams
// media in and out of JSON bodies, and knows whether a request may have arrived.
package wire

import (
	"net/http"
	"net/url"

	"github.com/gemdeck/gemdeck/providers"
)

// NewTransport returns an adapter's transport. It honours the proxy variables,
// and keeps enough connections open for a list of requests.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return transport
}

// CheckBaseURL refuses an address that is set and cannot be used.
func CheckBaseURL(service, address string) error {
	if base, err := url.Parse(address); address != "" && (err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https") {
		return providers.Errorf(providers.BadRequest, "The base URL for %s is not an http:// or https:// address. Correct it or unset it.", service)
	}
	return nil
}

// MaxReplyBytes bounds a reply to a request for pictures of a size, or for anything smaller. It has room for several.
func MaxReplyBytes(imageSize string) int64 {
	switch imageSize {
	case "8K":
		return 640 << 20
	case "4K":
		return 256 << 20
	}
	return 96 << 20
}
