package files

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func read(t *testing.T, s Scope, source string) (string, error) {
	t.Helper()
	src, err := s.Open(t.Context(), source, 100)
	if err != nil {
		return "", err
	}
	defer src.Close()
	content, err := io.ReadAll(src.Data)
	return string(content), err
}

func TestOpen(t *testing.T) {
	s := newScope(t)
	path := put(t, filepath.Join(s.Base, "a.png"), png)
	for _, source := range []string{
		"a.png", "file://" + path, "~/project/a.png",
		"data:image/png;base64,iVBORw0KGgo=", "DATA:;BASE64,iVBORw\r\n0KGgo", "data:image/png;base64,iVBORw0KGgo%3D",
	} {
		if got, err := read(t, s, source); got != png {
			t.Errorf("%q gave %q, %v", source, got, err)
		}
	}
	put(t, filepath.Join(s.Base, "empty.png"), "")
	put(t, filepath.Join(s.Base, "large.png"), strings.Repeat("x", 101))
	for source, cause := range map[string]string{
		"missing.png":              "does not exist",
		"empty.png":                "is empty",
		"large.png":                "larger than the limit of 100 B",
		".":                        "is a folder",
		"/dev/zero":                "not a regular file",
		" ":                        "path is empty",
		"data:text/plain,hello":    "must have the form",
		"data:image/png;base64,!!": "does not decode",
	} {
		_, err := read(t, s, source)
		wantError(t, err, cause)
	}
}

func TestFetch(t *testing.T) {
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/a.png", http.StatusFound)
		case "/a.png":
			_, _ = io.WriteString(w, png)
		case "/endless":
			_, _ = io.WriteString(w, strings.Repeat("x", 1<<20))
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	s := newScope(t)

	_, err := read(t, s, site.URL+"/a.png")
	wantError(t, err, "GEMDECK_ALLOW_PRIVATE_URLS")
	if requests.Load() != 0 {
		t.Error("a refused address was contacted")
	}

	s.AllowPrivateURLs = true
	if got, err := read(t, s, site.URL+"/moved"); got != png {
		t.Errorf("got %q, %v", got, err)
	}
	_, err = read(t, s, site.URL+"/endless")
	wantError(t, err, "larger than the limit")
	_, err = read(t, s, site.URL+"/gone?signature=secret")
	wantError(t, err, "/gone: the server answered 404")
	if left, _ := s.Store.list(spoolFolder); len(left) > 0 {
		t.Errorf("downloads left behind: %v", left)
	}
}

func TestADownloadThatTheDiskRefusesDoesNotFillTheMemory(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		_, _ = w.Write(make([]byte, size))
	}))
	defer site.Close()
	s := newScope(t)
	s.AllowPrivateURLs, s.Store = true, NewStore(put(t, filepath.Join(s.Base, "not-a-folder"), ""))
	_, err := read(t, s, site.URL+"?100")
	must(t, err)
	_, err = s.Open(t.Context(), site.URL+"?"+strconv.Itoa(maxDownloadInMemory+1), 2e9)
	wantError(t, err, "free some disk space")
}

func TestAddressGuard(t *testing.T) {
	for address, want := range map[string][2]bool{ // allowed by default, and with private addresses opened
		"203.0.113.7": {true, true}, "2001:db8::1": {true, true},
		"127.0.0.1": {false, true}, "::1": {false, true}, "::ffff:10.0.0.1": {false, true}, "fd00::1": {false, true},
		"192.168.1.1": {false, true}, "100.100.100.200": {false, true}, "64:ff9b::a00:1": {false, true},
		"169.254.169.254": {}, "::ffff:169.254.169.254": {}, "fe80::1%eth0": {}, "0.0.0.0": {}, "::": {}, "224.0.0.1": {},
	} {
		addr := netip.MustParseAddr(address)
		got := [2]bool{addressGuard{}.check(addr) == nil, addressGuard{allowPrivate: true}.check(addr) == nil}
		if got != want {
			t.Errorf("%s: allowed %v, want %v", address, got, want)
		}
	}
}

func TestAddressGuardJudgesTheTargetBehindAProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer proxy.Close()
	viaProxy := func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	for _, allowed := range []bool{true, false} {
		client := http.Client{Transport: addressGuard{allowPrivate: allowed, proxy: viaProxy}}
		resp, err := client.Get("http://127.0.0.1:1/a.png")
		if err == nil {
			_ = resp.Body.Close()
		}
		if reached := err == nil && resp.StatusCode == http.StatusTeapot; reached != allowed {
			t.Errorf("allowPrivate %v: reached the proxy %v (%v)", allowed, reached, err)
		}
	}
}

func FuzzDataURI(f *testing.F) {
	f.Add("image/png", []byte(png))
	f.Add("a,b", []byte("iVBORw0KGgo%3"))
	f.Fuzz(func(t *testing.T, kind string, content []byte) {
		_, _ = openDataURI("data:" + kind + string(content)) // must not panic
		if strings.Contains(kind, ",") {
			return
		}
		src, err := openDataURI("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(content))
		must(t, err)
		if got, _ := io.ReadAll(src.Data); string(got) != string(content) {
			t.Errorf("got %q, want %q", got, content)
		}
	})
}

func FuzzResolveStaysInRoots(f *testing.F) {
	for _, seed := range []string{"a.png", "../x", "~/x", "file:///etc/passwd", "file:x", "a/../../x"} {
		f.Add(seed)
	}
	s := newScope(f)
	s.Roots = []string{s.Base}
	f.Fuzz(func(t *testing.T, typed string) {
		if path, err := s.Resolve(typed); err == nil && !strings.HasPrefix(realPath(path)+"/", s.Base+"/") {
			t.Errorf("%q resolved to %q", typed, path)
		}
	})
}
