package wire

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/providers"
)

// Delivery watches whether a request may have reached the service, which
// decides whether its failure may have been billed.
type Delivery struct{ connected atomic.Bool }

// Watch returns the context to send the request with.
func (d *Delivery) Watch(ctx context.Context) context.Context {
	// Having a connection counts as sent: net/http reports a finished write too late to rely on.
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { d.connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { d.connected.Store(true) },
	})
}

// Failure describes an error in sending the request or in reading its reply.
func (d *Delivery) Failure(service string, err error) *providers.Error {
	if known, ok := errors.AsType[*providers.Error](err); ok {
		return known
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if !d.connected.Load() {
		return providers.Errorf(providers.Failed, "Could not reach %s (%v). Check the network, the proxy variables and the base URL.", service, err)
	}
	failure := providers.Errorf(providers.Failed, "The reply from %s was cut short or could not be read (%v). Try again.", service, err)
	if errors.Is(err, context.DeadlineExceeded) {
		failure = providers.Errorf(providers.Failed, "%s did not answer in time. Try again, or ask for less.", service)
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		failure = providers.Errorf(providers.Failed, "The reply from %s ran past %d MB, which no answer to this request does. Check the proxy and the base URL.",
			service, tooLarge.Limit>>20).Because(providers.Garbage)
	}
	failure.MaybeBilled = true
	return failure
}
