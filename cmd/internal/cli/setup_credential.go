package cli

import (
	"cmp"
	"context"
	"errors"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server/engine"
)

// later is the choice of no backend.
const later = "later"

// setupCredential leaves a working credential stored, where every client's
// server finds it, and reports whether it did.
func (a *app) setupCredential(ctx context.Context, opts setupOptions) (ready bool, err error) {
	settings, _ := a.config.Load() // setup has reported its failure
	backend := cmp.Or(opts.backend, settings.Backend)
	name := credentialName(backend)

	c, err := a.storedConfig().Credential(ctx, backend, a.vault.Get)
	stored := err == nil
	if !stored {
		// A credential in a .env file is the repository's, so this looks away from the project.
		c, err = a.configWith(func(variable string) bool { return variable != "CLAUDE_PROJECT_DIR" }).Credential(ctx, backend, a.vault.Get)
	}
	switch {
	case err != nil:
	case opts.dryRun && stored:
		a.Printf("%s: would test the stored one", name)
	case opts.dryRun:
		a.Printf("%s: would test and store the one from %s", name, c.Source)
	default:
		err = a.adoptCredential(ctx, c, stored)
	}

	missing := errors.Is(err, config.ErrNoCredential)
	switch {
	case err == nil || ctx.Err() != nil:
		return err == nil, err
	case opts.asks():
		if !missing {
			a.Notef("%s (%s): %v", name, cmp.Or(c.Source, "stored"), err)
		}
		return a.askUntilAccepted(ctx, opts.backend)
	case missing:
		a.Printf("%s: none yet; `gemdeck login %s` stores one", name, backend)
		return false, nil
	}
	return false, err
}

// adoptCredential tests c, stores it unless it is stored, and makes its backend the default.
func (a *app) adoptCredential(ctx context.Context, c config.Credential, stored bool) (err error) {
	progress, stop := a.Spin()
	progress("Testing the credential")
	result := &signIn{}
	if stored {
		_, err = a.verifyCredential(ctx, c)
	} else {
		result, err = a.storeCredential(ctx, c)
	}
	stop()
	if err != nil {
		return err
	}
	if settings, _ := a.storedConfig().Load(); settings.Backend != c.Backend {
		if err := a.config.SetAll(map[string]*string{config.KeyBackend: &c.Backend}); err != nil {
			return err
		}
	}

	switch name := credentialName(c.Backend); {
	case stored:
		a.Printf("%s: the stored one works", name)
	case c.Source != "":
		a.Printf("%s: works, and is stored (%[3]s)\n  It came from %[2]s, which some clients do not pass on.", name, c.Source, result.StoredIn)
	default:
		a.Printf("%s: works, and is stored (%s)", name, result.StoredIn)
	}
	if c.Backend == config.Gemini {
		a.Printf("  Image models have no free tier. Turn on billing for the key's project at\n  %s", engine.KeyPage)
	}
	return nil
}

// askUntilAccepted asks for a credential until one works or the user puts it off.
func (a *app) askUntilAccepted(ctx context.Context, backend string) (ready bool, err error) {
	opened := map[string]bool{}
	for failures := 0; ; failures++ {
		// One failure is most likely a bad paste. After two, offer the other ways.
		if backend == "" || failures > 0 && failures%2 == 0 {
			err := a.Ask(ctx, huh.NewSelect[string]().Title("How will you reach Gemini?").Value(&backend).Options(
				huh.NewOption("Google AI Studio, with an API key", config.Gemini),
				huh.NewOption("Vertex AI, with a Google Cloud project", config.Vertex),
				huh.NewOption("OpenRouter, with an API key", config.OpenRouter),
				huh.NewOption("Decide later", later),
			))
			if err != nil {
				return false, err
			}
		}
		if backend == later {
			a.Printf("Credential: none yet; `gemdeck login` stores one")
			return false, nil
		}
		if page := keyPage(backend); page != "" && !opened[backend] {
			opened[backend] = true
			_ = term.OpenAddress(page) // the question shows the address too
		}
		c, err := a.askCredential(ctx, config.Credential{Backend: backend})
		if err != nil {
			return false, err
		}
		if err = a.adoptCredential(ctx, c, false); err == nil || ctx.Err() != nil {
			return err == nil, err
		}
		a.Notef("That did not work: %v", err)
	}
}

func credentialName(backend string) string {
	return map[string]string{config.Gemini: "Gemini API key", config.Vertex: "Vertex AI credential", config.OpenRouter: "OpenRouter key"}[backend]
}

func keyPage(backend string) string {
	return map[string]string{config.Gemini: engine.KeyPage, config.OpenRouter: openRouterKeyPage}[backend]
}
