package tui

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// credential tells of a backend's credential. It holds no key.
type credential struct {
	shown, source string
	err           error
}

// mask shows enough of a secret to tell it from another.
func mask(secret string) string {
	const shown, shortest = 4, 16
	if len(secret) < shortest {
		return strings.Repeat("•", 12)
	}
	return strings.Repeat("•", 8) + secret[len(secret)-shown:]
}

// readCredentials unlocks the stored keys, so only the Settings tab calls it.
func (s *services) readCredentials(ctx context.Context) ([]credential, error) {
	var list []credential
	for _, backend := range providers.Backends() {
		found, err := s.Config.Credential(ctx, backend)
		about := credential{shown: joinWithDots(found.Project, found.Location), source: found.Source, err: err}
		if found.Key != "" {
			about.shown = mask(found.Key)
		}
		list = append(list, about)
	}
	return list, nil
}

func (s *settingsTab) credentialItems() []item {
	var items []item
	for i, backend := range providers.Backends() {
		it := item{section: "Credentials", key: string(backend), name: backend.Descriptor().Title, value: "unlocking…", absent: true, help: backend.Descriptor().CredentialHelp}
		var about credential
		if s.credentials.loaded {
			about = s.credentials.value[i]
			it.value, it.origin, it.absent = cmp.Or(about.shown, "not set"), about.source, about.shown == ""
		}
		if warning := s.now.refusedKey(backend); warning != "" {
			it.help, it.warns = warning, true
		}
		if about.err != nil {
			it.value, it.help = "cannot be read", about.err.Error()
		}
		signIn := func() effect { return effect{open: s.signIn(backend)} }
		it.actions = []action{{withHelp(s.keys.enter, "add"), signIn}}
		if about.source != "" || about.err != nil {
			it.actions = []action{
				{withHelp(s.keys.enter, "replace"), signIn},
				on("t", "test", func() effect { return s.test(backend, s.now.refusedKey(backend)) }),
				on("x", "remove", func() effect { return effect{open: s.signOut(backend)} }),
			}
		}
		items = append(items, it)
	}
	return items
}

func (s *services) signIn(backend providers.Backend) *form {
	save := func(f *form, c call.Credential) effect {
		return f.attempt(s.background, func(ctx context.Context) (string, error) {
			where, warnings, err := s.Config.SignIn(ctx, c)
			if err != nil {
				return "", err
			}
			message := "The " + string(backend) + " credential works, and is stored (" + where + ")"
			return strings.Join(append([]string{message}, warnings...), "; ") + ".", nil
		})
	}
	if !backend.Descriptor().UsesProject {
		return ask("Add a key for "+string(backend), backend.Descriptor().CredentialHelp+" Paste yours. It is tested at no cost before it is stored.",
			newInput().EchoMode(huh.EchoModePassword),
			func(f *form, key string) effect { return save(f, call.Credential{Backend: backend, Key: key}) })
	}
	project, location := newInput().Title("Project id"), newInput().Title("Location").Placeholder("global")
	file := newInput().Title("Credentials file").Placeholder("gcloud's own")
	f := newForm("Add "+backend.Descriptor().Title, backend.Descriptor().CredentialHelp, "save", project, location, file)
	f.submit = func() effect {
		if typed(project) == "" {
			f.err = errors.New("the project id is missing")
			return effect{}
		}
		return save(f, call.Credential{Backend: backend, Project: typed(project), Location: typed(location), File: typed(file)})
	}
	return f
}

// refusedKey tells of an agent whose latest call failed on a key from its own variable, which no test here would find.
func (t today) refusedKey(backend providers.Backend) string {
	seen := map[string]bool{}
	for _, c := range t.recent {
		if c.Backend != string(backend) || seen[c.Client] {
			continue
		}
		if seen[c.Client] = true; strings.HasPrefix(string(c.Reason), string(usage.ReasonVariableKey)) {
			return nameOrDash(c.Client) + " has a key of its own. " + c.Explain().Cause + " " + c.Explain().Next
		}
	}
	return ""
}

func (s *services) test(backend providers.Backend, warning string) effect {
	return s.do(func(ctx context.Context) (string, error) {
		found, err := s.Config.Credential(ctx, backend)
		if err == nil {
			err = s.Engine.CheckCredential(ctx, found)
		}
		return strings.TrimSpace("The " + string(backend) + " credential works (" + found.Source + "). " + warning), err
	})
}

func (s *services) signOut(backend providers.Backend) dialog {
	name := string(backend)
	return confirm("Remove the "+name+" credential?", "Calls to "+name+" will fail until you add another.", "Remove", func() effect {
		return s.do(func(ctx context.Context) (string, error) {
			if err := s.Config.SignOut(ctx, backend); err != nil {
				return "", err
			}
			if left, err := s.Config.Credential(ctx, backend); err == nil && left.Source != "" {
				return "gemdeck stores no " + name + " credential now, but " + left.Source + " still gives one.", nil
			}
			return "Removed the " + name + " credential.", nil
		})
	})
}
