package gemini

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// onMachine gives the test an empty home and PATH, and a metadata server on loopback.
func onMachine(t *testing.T, metadata http.HandlerFunc) (home string) {
	home = t.TempDir()
	for _, name := range []string{"HOME", "APPDATA", "PATH"} {
		t.Setenv(name, home)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "")
	t.Setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "")
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(newRecorder(t, metadata).URL, "http://"))
	return home
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func installGcloud(t *testing.T, folder string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for gcloud is a shell script")
	}
	writeFile(t, filepath.Join(folder, "gcloud"), "#!/bin/sh\necho gcloud-token\n")
}

func tokenReply(token string) http.HandlerFunc {
	return answer(200, `{"access_token":"`+token+`","token_type":"Bearer","expires_in":3600}`)
}

func vertex(t *testing.T, config Config) *Client {
	config.Backend, config.Project = providers.Vertex, "p"
	return newClient(t, config)
}

func wantSignedIn(t *testing.T, c *Client, api *recorder, token, place string) *http.Request {
	t.Helper()
	if _, err := c.Generate(t.Context(), hello()); err != nil {
		t.Fatal(err)
	}
	sent, body := api.last()
	if sent.Header.Get("Authorization") != "Bearer "+token || sent.Header.Get("X-Goog-Api-Key") != "" || strings.Contains(body, "store") ||
		sent.URL.Path != "/v1beta1/projects/"+place+"/publishers/google/models/gemini-3.8-flash:generateContent" {
		t.Errorf("sent %s to %s with %v", body, sent.URL, sent.Header)
	}
	return sent
}

func TestAServiceAccountFileIsExchangedForOneToken(t *testing.T) {
	home := onMachine(t, http.NotFound)
	t.Setenv("GEMINI_API_KEY", "not for Vertex AI")
	api, tokens := newRecorder(t, answer(200, okReply)), newRecorder(t, tokenReply("account-token"))
	account := simulator.ServiceAccount(tokens.URL)
	c := vertex(t, Config{BaseURL: api.URL, Location: "europe-west4", CredentialsFile: writeFile(t, filepath.Join(home, "key.json"), string(account))})
	wantSignedIn(t, c, api, "account-token", "p/locations/europe-west4")
	wantSignedIn(t, c, api, "account-token", "p/locations/europe-west4")
	if _, form := tokens.last(); tokens.count() != 1 || !strings.Contains(form, "assertion=") {
		t.Errorf("%d exchanges, the last with %s", tokens.count(), form)
	}

	_, err := c.Generate(t.Context(), providers.Request{Model: "gemini-nano-banana-2.1"})
	if f := failureOf(t, err); !strings.Contains(f.Message, "GCP_LOCATION=global") || api.count() != 2 {
		t.Errorf("a request left the chosen region: %v", err)
	}
}

func TestACloudMachineUsesItsOwnAccount(t *testing.T) {
	onMachine(t, tokenReply("machine-token"))
	api := newRecorder(t, answer(200, okReply))
	wantSignedIn(t, vertex(t, Config{BaseURL: api.URL}), api, "machine-token", "p/locations/global")

	api = newRecorder(t, answer(401, `{"error":{"message":"machine-token has expired"}}`))
	err := vertex(t, Config{BaseURL: api.URL}).Check(t.Context())
	if f := failureOf(t, err); f.Kind != providers.BadCredential || strings.Contains(f.Message, "machine-token") {
		t.Errorf("%#v", f)
	}
}

func TestGcloudIsTheLastResortAndNeedsNoRestart(t *testing.T) {
	home := onMachine(t, http.NotFound)
	api := newRecorder(t, answer(200, okReply))
	c := vertex(t, Config{BaseURL: api.URL})
	_, err := c.Generate(t.Context(), hello())
	if f := failureOf(t, err); f.Kind != providers.BadCredential || f.MaybeBilled || !strings.Contains(f.Message, "application-default login") {
		t.Errorf("%#v", f)
	}
	installGcloud(t, home)
	wantSignedIn(t, c, api, "gcloud-token", "p/locations/global")
}

func TestABrokenCredentialsFileIsNotPassedOver(t *testing.T) {
	home := onMachine(t, tokenReply("machine-token"))
	installGcloud(t, home)
	writeFile(t, filepath.Join(home, ".config/gcloud/application_default_credentials.json"), "{")
	api := newRecorder(t, answer(200, okReply))
	for _, file := range []string{"", filepath.Join(home, "missing.json")} {
		_, err := vertex(t, Config{BaseURL: api.URL, CredentialsFile: file}).Generate(t.Context(), hello())
		if failureOf(t, err).Kind != providers.BadCredential || api.count() != 0 {
			t.Errorf("%q: %v", file, err)
		}
	}
}
