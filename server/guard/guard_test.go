package guard_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gemdeck/gemdeck/server/guard"
)

type headers = map[string]string

func ask(wrap func(http.Handler) http.Handler, address string, h headers) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
	for name, value := range h {
		r.Header.Set(name, value)
	}
	wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
	return w
}

func TestToken(t *testing.T) {
	g := guard.Guard{Token: "secret"}
	for authorization, status := range map[string]int{
		"Bearer secret": 200, "bearer  secret": 200,
		"": 401, "Bearer": 401, "Bearer secre": 401, "Bearer secrets": 401, "Bearer SECRET": 401, "Basic secret": 401, "secret": 401,
		"Bearer " + g.PageKey(): 401,
	} {
		if got := ask(g.Wrap, "http://127.0.0.1:3333/mcp?token=secret", headers{"Authorization": authorization}).Code; got != status {
			t.Errorf("%q: status %d, want %d", authorization, got, status)
		}
	}
}

func TestOriginAndHost(t *testing.T) {
	for _, tc := range []struct {
		host, origin string
		status       int
	}{
		{"127.0.0.1:3333", "", 200},
		{"LOCALHOST:3333", "http://127.0.0.1:3333", 200},
		{"[::1]:3333", "http://[::1]:3333", 200},
		{"rebound.example:3333", "", 403},
		{"127.0.0.1.example:3333", "", 403},
		{"localhost.example:3333", "", 403},
		{"0.0.0.0:3333", "", 403},
		{"127.0.0.1:3333", "https://site.example", 403},
		{"127.0.0.1:3333", "http://localhost.example:3333", 403},
		{"127.0.0.1:3333", "http://localhost:5173", 403},
		{"127.0.0.1:3333", "null", 403},
	} {
		h := headers{"Authorization": "Bearer secret"}
		if tc.origin != "" {
			h["Origin"] = tc.origin
		}
		closed, open := guard.Guard{Token: "secret"}, guard.Guard{}
		for _, wrap := range []func(http.Handler) http.Handler{closed.Wrap, closed.WrapPage, open.Wrap} {
			if got := ask(wrap, "http://"+tc.host+"/", h).Code; got != tc.status {
				t.Errorf("%+v: status %d", tc, got)
			}
		}
	}
}

func TestPageCookieOpensThePageOnly(t *testing.T) {
	const page = "http://127.0.0.1:3334/"
	g := guard.Guard{Token: "secret"}
	first := ask(g.WrapPage, page+"?token="+g.PageKey(), nil)
	cookie, err := http.ParseSetCookie(first.Header().Get("Set-Cookie"))
	if first.Code != http.StatusOK || err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, g.Token) {
		t.Fatalf("status %d, cookie %v, error %v", first.Code, cookie, err)
	}
	jar := headers{"Cookie": cookie.Name + "=" + cookie.Value}
	if got := ask(g.WrapPage, page, jar).Code; got != http.StatusOK {
		t.Errorf("with the cookie: status %d", got)
	}
	for name, w := range map[string]*httptest.ResponseRecorder{
		"nothing":         ask(g.WrapPage, page, nil),
		"wrong key":       ask(g.WrapPage, page+"?token=guess", nil),
		"replaced token":  ask(guard.Guard{Token: "new"}.WrapPage, page, jar),
		"cookie, for MCP": ask(g.Wrap, page+"mcp", jar),
		"key, for MCP":    ask(g.Wrap, page+"mcp?token="+g.PageKey(), nil),
	} {
		if w.Code != http.StatusUnauthorized || w.Header().Get("Set-Cookie") != "" {
			t.Errorf("%s: status %d, headers %v", name, w.Code, w.Header())
		}
	}
}

func TestRacersAgreeOnOnePrivateToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "home", "token")
	tokens := make([]string, 16)
	var wg sync.WaitGroup
	for i := range tokens {
		wg.Go(func() {
			var err error
			if tokens[i], err = guard.Token(path); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, token := range tokens {
		if token != tokens[0] || len(token) < 26 {
			t.Fatalf("tokens = %q", tokens)
		}
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("files = %v", entries)
	}
	if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
		t.Errorf("file = %v, %v", info, err)
	}
}

func TestAnEditedTokenFile(t *testing.T) {
	for content, want := range map[string]string{"\ufeffmine\r\n": "mine", "": "", "\r\n": "", "two words": "", "\xff\xfem\x00": ""} {
		path := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := guard.Token(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: token %q, error %v", content, got, err)
		}
	}
}
