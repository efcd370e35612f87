package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

const proxyTimeout = 5 * time.Second

// checkProxy connects to the proxy that leads to the default backend, so that
// a dead proxy is not mistaken for a bad key.
func (d *Doctor) checkProxy(ctx context.Context) {
	const fix = "start the proxy, or correct HTTPS_PROXY and HTTP_PROXY"
	settings, _ := d.Settings.Load() // Run has reported its failure
	address := cmp.Or(settings.BaseURLs[settings.Backend], settings.Backend.Descriptor().URL)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return // the credential's check names a bad address
	}
	proxy, err := http.ProxyFromEnvironment(request)
	switch {
	case err != nil: // its text may hold the proxy's password
		d.report("proxy", Failed, "its address cannot be read", fix)
		return
	case proxy == nil:
		d.report("proxy", Passed, "none for "+request.URL.Host, "")
		return
	}
	port := cmp.Or(proxy.Port(), map[string]string{"http": "80", "https": "443"}[proxy.Scheme], "1080")
	dialer := net.Dialer{Timeout: proxyTimeout}
	connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), port))
	if err != nil {
		d.report("proxy", Failed, fmt.Sprintf("%s does not answer: %v", proxy.Host, err), fix)
		return
	}
	_ = connection.Close()
	d.report("proxy", Passed, proxy.Host+" answers", "")
}
