// Package wire is what the adapters share beneath their requests: it streams
// media in and out of JSON bodies, and knows whether a request may have arrived.
package wire

import (
	"net/http"
	"net/url"

	"github.com/gemdeck/gemdeck/providers"
)

// NewTransport returns an adapter's transport. It honours the proxy variables,
// and keeps enough connections open for a batch.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	return transport
}

// CheckBaseURL refuses an address that is set and cannot be used.
func CheckBaseURL(service, address string) error {
	if base, err := url.Parse(address); address != "" && (err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https") {
		return providers.Errorf(providers.BadRequest, "The base URL for %s is not an http:// or https:// address. Correct it or unset it.", service)
	}
	return nil
}
