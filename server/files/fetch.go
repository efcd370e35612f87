package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

const (
	fetchTimeout = 60 * time.Second
	// maxDownloadInMemory is how much of a download is kept when the disk refuses it.
	maxDownloadInMemory = 32 << 20
)

func (s Scope) fetch(ctx context.Context, address string, limit int64) (*Source, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("no complete answer in %v", fetchTimeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("the URL does not parse: %w", withoutURL(err))
	}
	req.Header.Set("User-Agent", "gemdeck")
	// A signed URL's query is a secret.
	name := (&url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path}).String()

	client := http.Client{Transport: addressGuard{allowPrivate: s.AllowPrivateURLs, proxy: http.ProxyFromEnvironment}}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", name, withoutURL(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("cannot fetch %s: the server answered %d %s", name, resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	if resp.ContentLength > limit {
		return nil, tooLarge(name, limit)
	}
	spool := s.Store.NewSpool()
	if _, err := io.Copy(download{spool}, io.LimitReader(resp.Body, limit+1)); err != nil {
		spool.Discard()
		return nil, fmt.Errorf("cannot fetch %s: %w", name, err)
	}
	return &Source{Name: name, Data: spool.Data(), release: spool.Discard}, nil
}

// download is a spool that may fail, since nothing was paid for its content.
type download struct{ spool *Spool }

func (d download) Write(p []byte) (int, error) {
	if len(d.spool.overflow)+len(p) > maxDownloadInMemory {
		return 0, errors.New("gemdeck's home has no room for it; free some disk space")
	}
	return d.spool.Write(p)
}

func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// addressGuard keeps fetches, and the redirects they follow, off the local network.
type addressGuard struct {
	allowPrivate bool
	proxy        func(*http.Request) (*url.URL, error)
}

func (g addressGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := g.proxy(req)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	if proxy == nil {
		// Judging the address being dialled leaves DNS no second answer to give.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return g.check(target.Addr())
		}
	} else {
		// The proxy dials, so judge what the name means here. It may resolve only there.
		addrs, _ := net.DefaultResolver.LookupNetIP(req.Context(), "ip", req.URL.Hostname())
		for _, addr := range addrs {
			if err := g.check(addr); err != nil {
				return nil, err
			}
		}
	}
	transport := http.Transport{Proxy: http.ProxyURL(proxy), DialContext: dialer.DialContext, DisableKeepAlives: true}
	return transport.RoundTrip(req)
}

func (g addressGuard) check(addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64 wraps an IPv4 address
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	carrierNAT := netip.MustParsePrefix("100.64.0.0/10")
	switch {
	case addr.IsLoopback() || addr.IsPrivate() || carrierNAT.Contains(addr):
		if !g.allowPrivate {
			return fmt.Errorf("%s is a local or private address; set GEMDECK_ALLOW_PRIVATE_URLS=1 to allow those", addr)
		}
	case !addr.IsGlobalUnicast():
		return fmt.Errorf("%s is a link-local or reserved address, which is never fetched", addr)
	}
	return nil
}
