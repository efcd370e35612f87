// Package guard keeps gemdeck's HTTP servers to their owner: a bearer token keeps out other
// users and programs, and Origin and Host checks keep out web pages.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Guard decides who may reach a handler.
type Guard struct {
	// Token is what a request must carry. With "" anything on this machine but a web page may call.
	Token string
}

// Wrap answers 403 to a foreign Origin or Host, and then 401 to a missing or wrong bearer token.
func (g Guard) Wrap(next http.Handler) http.Handler {
	return localOnly(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.admits(r) {
			unauthorized(w, "Send the header \"Authorization: Bearer TOKEN\", with the token that `gemdeck token` prints.")
			return
		}
		next.ServeHTTP(w, r)
	}))
}

func (g Guard) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return g.Token == "" || strings.EqualFold(scheme, "Bearer") && equal(strings.TrimSpace(token), g.Token)
}

// equal compares digests, so that its time depends on neither the content nor the length of a secret.
func equal(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func unauthorized(w http.ResponseWriter, nextStep string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="gemdeck"`)
	http.Error(w, "The token is missing or wrong. "+nextStep, http.StatusUnauthorized)
}

// localOnly refuses requests from web pages, and from names that DNS rebinding has pointed at us.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "This Host is not allowed. Connect to 127.0.0.1 or localhost.", http.StatusForbidden)
			return
		}
		// Another port on this machine is another site: a development server shows others' scripts.
		for _, origin := range r.Header.Values("Origin") {
			if !sameServer(origin, r.Host) {
				http.Error(w, "This Origin is not allowed: web pages may not call gemdeck.", http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func sameServer(origin, host string) bool {
	u, err := url.Parse(origin)
	return err == nil && u.Scheme == "http" && IsLoopback(u.Hostname()) && u.Port() == (&url.URL{Host: host}).Port()
}

// IsLoopback reports whether host, a name or an address without a port, can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
