// Package web serves the usage page: one self-contained document that keeps itself up to date.
package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/usage"
)

var (
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// Budget is the owner's settings, as far as the page shows them.
type Budget struct {
	Limits usage.Limits
	Pauses []usage.Scope
	Zone   *time.Location
	// Problem is what is wrong with the settings, when that makes gemdeck refuse paid calls.
	Problem error
}

// Handler serves the page at /, behind g. It asks for the budget on every request.
func Handler(ledger *usage.Ledger, budget func() Budget, g guard.Guard) http.Handler {
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'", digest(pageCSS), digest(pageJS))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		days, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("days"), "30"))
		if err != nil || !slices.Contains(spans(), days) {
			http.Error(w, fmt.Sprintf("days must be one of %v.", spans()), http.StatusBadRequest)
			return
		}
		p, err := load(r.Context(), ledger, budget(), days)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = p.view().Render(w) // fails only when the browser has gone
	})
	return g.WrapPage(mux)
}

// Serve serves h on the listener until ctx is done. Nothing is lost by cutting a page short.
func Serve(ctx context.Context, listener net.Listener, h http.Handler) error {
	server := &http.Server{Handler: h, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// digest is how a content security policy names an inline style or script. Browsers hash it
// with plain line ends, which a Windows checkout may not have.
func digest(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
