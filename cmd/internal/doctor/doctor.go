// Package doctor tests an installation at no cost, and says how to fix what it finds.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/credentials"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/engine"
)

// A Verdict grades a finding.
type Verdict string

// The verdicts.
const (
	Passed Verdict = "ok"
	Warned Verdict = "warn"
	Failed Verdict = "fail"
)

// A Finding is the outcome of one check. Fix is empty where Detail names the next step itself.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"status"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
}

// A Doctor checks one gemdeck home.
type Doctor struct {
	Home        string
	Settings    *config.Store
	Credentials *credentials.Store
	Engine      *engine.Engine
	Getenv      func(string) string
	Now         func() time.Time
	// Report receives each finding as it is made.
	Report func(Finding)
}

// Run makes every check. It fails only when ctx ends.
func (d *Doctor) Run(ctx context.Context) error {
	// Settings that do not load leave no status, and only the checks that need none.
	status, err := d.Engine.GetStatus(ctx, engine.GetStatusRequest{})
	if err != nil {
		d.report("settings", Failed, err.Error(), "correct it in "+d.Settings.Path()+" or your environment")
	} else {
		d.report("settings", Passed, d.Settings.Path(), "")
		d.checkProxy(ctx)
		d.checkModels(ctx, status, d.checkCredentials(ctx, status))
		d.checkBudget(ctx, status.Budget)
		d.checkAlertCommand()
	}
	d.checkLedger(ctx)
	d.checkFolders(status)
	d.checkClients(ctx, status)
	return ctx.Err()
}

func (d *Doctor) report(check string, v Verdict, detail, fix string) {
	d.Report(Finding{check, v, detail, fix})
}

// checkCredentials tests every credential, and reports whether the default one works.
func (d *Doctor) checkCredentials(ctx context.Context, status *engine.Status) (working bool) {
	for _, backend := range providers.Backends() {
		name, isDefault, bad := string(backend), backend == status.Backend, Warned
		if isDefault {
			bad = Failed
		}
		credential, err := d.Credentials.Find(ctx, backend)
		if errors.Is(err, config.ErrNoCredential) {
			if isDefault {
				d.report(name, Failed, "no credential", "run `gemdeck setup`")
			}
			continue
		}
		if err != nil {
			d.report(name, bad, err.Error(), "")
			continue
		}
		if err := d.Credentials.Test(ctx, credential); err != nil {
			d.report(name, bad, fmt.Sprintf("the credential from %s: %v", credential.Source, err), "")
			continue
		}
		working = working || isDefault
		d.report(name, Passed, "accepts the credential from "+credential.Source, "")
	}
	return working
}

func (d *Doctor) checkLedger(ctx context.Context) {
	ledger, err := d.Engine.Ledger(ctx)
	if err == nil {
		err = ledger.Check(ctx)
	}
	if err != nil {
		d.report("ledger", Failed, err.Error(), "")
		return
	}
	d.report("ledger", Passed, "intact", "")
}
