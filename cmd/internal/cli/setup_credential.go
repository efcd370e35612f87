package cli

import (
	"cmp"
	"context"
	"errors"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// decideLater is the choice of no backend.
const decideLater providers.Backend = "later"

// chooseCredential leaves a working credential stored, where every client's
// server finds it, and reports whether it did.
func (s *setupPrompts) chooseCredential(ctx context.Context, named providers.Backend) (ready bool, err error) {
	settings, _ := s.steps.Settings.Load() // run has reported its failure
	backend := cmp.Or(named, settings.Backend)
	name := backend.Descriptor().CredentialName

	c, stored, err := s.steps.FindCredential(ctx, backend)
	switch {
	case err != nil:
	case s.dryRun && stored:
		s.out.Printf("%s: would test the stored one", name)
	case s.dryRun:
		s.out.Printf("%s: would test and store the one from %s", name, c.Source)
	default:
		err = s.adoptCredential(ctx, c, stored)
	}

	missing := errors.Is(err, config.ErrNoCredential)
	switch {
	case err == nil || ctx.Err() != nil:
		return err == nil, err
	case s.asks():
		if !missing {
			s.out.Notef("%s (%s): %v", name, cmp.Or(c.Source, "stored"), err)
		}
		return s.askUntilAccepted(ctx, named)
	case missing:
		s.out.Printf("%s: none yet; `gemdeck login %s` stores one", name, backend)
		return false, nil
	}
	return false, err
}

// adoptCredential tests c, stores it unless it is stored, and makes its backend the default.
func (s *setupPrompts) adoptCredential(ctx context.Context, c call.Credential, stored bool) error {
	progress, stop := s.out.Spin()
	progress("Testing the credential")
	storedIn, err := s.steps.AdoptCredential(ctx, c, stored)
	stop()
	if err != nil {
		return err
	}
	backend := c.Backend.Descriptor()
	switch name := backend.CredentialName; {
	case stored:
		s.out.Printf("%s: the stored one works", name)
	case c.Source != "":
		s.out.Printf("%s: works, and is stored (%[3]s)\n  It came from %[2]s, which some clients do not pass on.", name, c.Source, storedIn)
	default:
		s.out.Printf("%s: works, and is stored (%s)", name, storedIn)
	}
	if backend.Name == providers.Gemini {
		s.out.Printf("  Image models have no free tier. Turn on billing for the key's project at\n  %s", backend.KeyPage)
	}
	return nil
}

// askUntilAccepted asks for a credential until one works or the user puts it off.
func (s *setupPrompts) askUntilAccepted(ctx context.Context, backend providers.Backend) (ready bool, err error) {
	opened := map[providers.Backend]bool{}
	for failures := 0; ; failures++ {
		// One failure is most likely a bad paste. After two, offer the other ways.
		if backend == "" || failures > 0 && failures%2 == 0 {
			if err := s.out.Ask(ctx, backendPicker(&backend)); err != nil {
				return false, err
			}
		}
		if backend == decideLater {
			s.out.Printf("Credential: none yet; `gemdeck login` stores one")
			return false, nil
		}
		if page := backend.Descriptor().KeyPage; page != "" && !opened[backend] {
			opened[backend] = true
			_ = term.OpenAddress(page) // the question shows the address too
		}
		c, err := askCredential(ctx, s.out, s.steps.Settings, s.steps.Credentials, call.Credential{Backend: backend})
		if err != nil {
			return false, err
		}
		if err = s.adoptCredential(ctx, c, false); err == nil || ctx.Err() != nil {
			return err == nil, err
		}
		s.out.Notef("That did not work: %v", err)
	}
}

func backendPicker(choice *providers.Backend) *huh.Select[providers.Backend] {
	var options []huh.Option[providers.Backend]
	for _, d := range providers.Descriptors() {
		with := "an API key"
		if d.UsesProject {
			with = "a Google Cloud project"
		}
		options = append(options, huh.NewOption(d.Title+", with "+with, d.Name))
	}
	return huh.NewSelect[providers.Backend]().Title("How will you reach Gemini?").Value(choice).
		Options(append(options, huh.NewOption("Decide later", decideLater))...)
}
