package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
)

// PageKey opens a handler behind WrapPage, and nothing else. It stands in for the token where
// secrets leak: in an address, which reaches the browser's history and its command line, and in a
// cookie, which browsers send to every port of a host.
func (g Guard) PageKey() string {
	mac := hmac.New(sha256.New, []byte(g.Token))
	mac.Write([]byte("usage page"))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// WrapPage is Wrap for a browser, which cannot send a bearer token. It also admits an address that
// has ?token=PageKey, and gives its visitor a cookie for the requests that follow.
func (g Guard) WrapPage(next http.Handler) http.Handler {
	key := g.PageKey()
	return localOnly(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Named by port, so that the pages of two homes do not sign each other out.
		name := "gemdeck_page_" + (&url.URL{Host: r.Host}).Port()
		cookie, err := r.Cookie(name)
		switch {
		case equal(r.URL.Query().Get("token"), key):
			http.SetCookie(w, &http.Cookie{Name: name, Value: key, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		case err == nil && equal(cookie.Value, key), g.admits(r):
		default:
			unauthorized(w, "Open the whole address that `gemdeck dashboard` printed.")
			return
		}
		next.ServeHTTP(w, r)
	}))
}
