package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/gemdeck/gemdeck/providers"
)

const loginTimeout = 30 * time.Second

// login finds a Google Cloud credential on first use. A failure is not
// remembered, so signing in takes effect without a restart.
type login struct {
	config Config
	client *http.Client

	turn        chan struct{} // a mutex whose wait ends with the context
	credentials *auth.Credentials
	personal    bool // whether the tokens are a person's, which belong to no project
}

func newLogin(config Config, network http.RoundTripper) *login {
	return &login{config: config, client: &http.Client{Transport: network}, turn: make(chan struct{}, 1)}
}

// token signs in, one caller at a time. quotaProject is set for a person's own
// login, which Google refuses without one at an address that names no project.
func (l *login) token(ctx context.Context, namesProject bool) (token, quotaProject string, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return "", "", providers.Errorf(providers.Failed, "Signing in to Google Cloud did not finish in time. Try again.")
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if l.credentials == nil {
		l.credentials, err = l.find(ctx)
	}
	var issued *auth.Token
	if err == nil {
		issued, err = l.credentials.Token(ctx)
	}
	if err == nil {
		quotaProject, err = l.credentials.QuotaProjectID(ctx)
	}
	if err != nil {
		l.credentials = nil
		return "", "", providers.Errorf(providers.BadCredential, "Could not sign in to Google Cloud (%s). %s", providers.Excerpt(err.Error()), signInAdvice)
	}
	if quotaProject == "" && l.personal && !namesProject {
		quotaProject = l.config.Project
	}
	return issued.Value, quotaProject, nil
}

// find falls back to gcloud only when there is no credentials file: a broken
// file is an error, never a reason to act, and be billed, as someone else.
func (l *login) find(ctx context.Context) (*auth.Credentials, error) {
	found, err := l.detect()
	if err != nil && !strings.Contains(err.Error(), "could not find default credentials") || err == nil && found.JSON() != nil {
		return found, err
	}
	if err == nil { // on Google Cloud, where a machine need not have a service account
		if _, err = found.Token(ctx); err == nil {
			return found, nil
		}
	}
	tokens := auth.NewCachedTokenProvider(gcloudTokens{}, &auth.CachedTokenProviderOptions{ExpireEarly: time.Second, DisableAsyncRefresh: true})
	if _, err := tokens.Token(ctx); err != nil {
		return nil, fmt.Errorf("there are no default credentials, and %w", err)
	}
	l.personal = true
	return auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: tokens}), nil
}

// detect reads the default credentials. The library heeds a file's token_uri
// for a service account only, so a user's is handed to it.
func (l *login) detect() (*auth.Credentials, error) {
	options := credentials.DetectOptions{
		Scopes:              []string{"https://www.googleapis.com/auth/cloud-platform"},
		CredentialsFile:     l.config.CredentialsFile,
		Client:              l.client,
		DisableAsyncRefresh: true,
	}
	found, err := credentials.DetectDefault(&options)
	var file struct {
		Type     string
		TokenURI string `json:"token_uri"`
	}
	if err == nil {
		_ = json.Unmarshal(found.JSON(), &file) // a machine's credentials have no file
	}
	if l.personal = file.Type == "authorized_user"; l.personal && file.TokenURI != "" {
		options.TokenURL = file.TokenURI
		return credentials.DetectDefault(&options)
	}
	return found, err
}

type gcloudTokens struct{}

// Token returns gcloud's own token, which it may have cached for most of its life already.
func (gcloudTokens) Token(ctx context.Context) (*auth.Token, error) {
	command := exec.CommandContext(ctx, "gcloud", "auth", "print-access-token", "--quiet")
	command.WaitDelay = time.Second
	out, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, errors.New("gcloud said: " + string(exit.Stderr))
	}
	return &auth.Token{Value: strings.TrimSpace(string(out)), Expiry: time.Now().Add(2 * time.Minute)}, err
}
