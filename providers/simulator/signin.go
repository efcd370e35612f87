package simulator

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The access tokens that Vertex AI accepts.
const (
	// ServiceToken is issued to the service account and by the metadata server.
	ServiceToken = "ya29.simulated-service-token"
	// UserToken is issued to the authorized user. A stand-in for gcloud can print it.
	UserToken = "ya29.simulated-user-token"
)

const (
	accountEmail = "gemdeck@" + Project + ".iam.gserviceaccount.com"
	clientID     = "simulated-client"
	clientSecret = "simulated-client-secret"
	refreshToken = "simulated-refresh-token"
)

var accountKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 1024) // it guards nothing, and a longer one is slow to make
	if err != nil {
		panic(err)
	}
	return key
})

// ServiceAccount returns a key file that signs in at the simulator served at baseURL.
func ServiceAccount(baseURL string) []byte {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(accountKey())})
	return encode(object{
		"type": "service_account", "project_id": Project, "client_email": accountEmail,
		"private_key_id": "1", "private_key": string(key), "token_uri": baseURL + "/token",
	})
}

// AuthorizedUser returns the file that `gcloud auth application-default login`
// leaves, for the simulator served at baseURL.
func AuthorizedUser(baseURL string) []byte {
	return encode(object{
		"type": "authorized_user", "client_id": clientID, "client_secret": clientSecret,
		"refresh_token": refreshToken, "quota_project_id": Project, "token_uri": baseURL + "/token",
	})
}

// SignIns returns how many access tokens have been issued.
func (s *Simulator) SignIns() int { return int(s.signIns.Load()) }

func (s *Simulator) routeSignIn() {
	s.routes.HandleFunc("POST /token", s.exchangeToken)
	if s.options.OnGoogleCloud {
		s.routes.HandleFunc("GET /computeMetadata/v1/{entry...}", s.serveMetadata)
	}
}

func (s *Simulator) exchangeToken(w http.ResponseWriter, r *http.Request) {
	switch grant := r.PostFormValue("grant_type"); {
	case grant == "urn:ietf:params:oauth:grant-type:jwt-bearer" && validAssertion(r.PostFormValue("assertion"), origin(r)+r.URL.Path, s.options.Now()):
		s.issue(w, ServiceToken)
	case grant == "refresh_token" && r.PostFormValue("refresh_token") == refreshToken &&
		r.PostFormValue("client_id") == clientID && r.PostFormValue("client_secret") == clientSecret:
		s.issue(w, UserToken)
	default:
		writeJSON(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "The grant is invalid, expired or revoked."})
	}
}

func validAssertion(jwt, audience string, now time.Time) bool {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return false
	}
	// Damaged base64 fails the checks below.
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	var claims struct {
		Iss, Aud, Scope string
		Exp             int64
	}
	return rsa.VerifyPKCS1v15(&accountKey().PublicKey, crypto.SHA256, digest[:], signature) == nil &&
		json.Unmarshal(payload, &claims) == nil && claims.Iss == accountEmail && claims.Aud == audience &&
		strings.Contains(claims.Scope, "/auth/cloud-platform") && claims.Exp > now.Unix()
}

func (s *Simulator) issue(w http.ResponseWriter, token string) {
	s.signIns.Add(1)
	writeJSON(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": 3599})
}

func (s *Simulator) serveMetadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Metadata-Flavor", "Google")
	switch entry := r.PathValue("entry"); {
	case r.Header.Get("Metadata-Flavor") != "Google":
		http.Error(w, "Missing Metadata-Flavor:Google header.", http.StatusForbidden)
	case entry == "project/project-id":
		_, _ = io.WriteString(w, Project)
	case entry == "instance/service-accounts/default/token":
		s.issue(w, ServiceToken)
	default:
		http.NotFound(w, r)
	}
}
