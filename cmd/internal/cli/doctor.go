package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server/engine"
)

const (
	// pricesFreshFor is about as long as Google leaves its price list alone.
	pricesFreshFor = 90 * 24 * time.Hour
	largeFolder    = 5e9
)

type verdict string

const (
	passed verdict = "ok"
	warned verdict = "warn"
	failed verdict = "fail"
)

// finding is the outcome of one check. Fix is empty where Detail names the next step itself.
type finding struct {
	Check   string  `json:"check"`
	Verdict verdict `json:"status"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
}

// doctor runs the checks, showing each finding as it is made.
type doctor struct {
	*app
	findings []finding
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test the key, the models, the ledger and each registered client, at no cost",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return (&doctor{app: a}).examine(cmd.Context()) },
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (d *doctor) examine(ctx context.Context) error {
	// Settings that do not load leave no status, and only the checks that need none.
	status, err := d.engine.GetStatus(ctx, engine.GetStatusRequest{})
	if err != nil {
		d.report("settings", failed, err.Error(), "correct it in "+d.config.Path()+" or your environment")
	} else {
		d.report("settings", passed, d.config.Path(), "")
		d.checkProxy(ctx)
		d.checkModels(ctx, status, d.checkCredentials(ctx, status))
		d.checkBudget(status.Budget)
	}
	d.checkLedger(ctx)
	d.checkFolders(status)
	d.checkClients(ctx, status)
	if ctx.Err() != nil {
		return ctx.Err()
	}

	count := map[verdict]int{}
	for _, f := range d.findings {
		count[f.Verdict]++
	}
	d.show(map[string]any{"healthy": count[failed] == 0, "checks": d.findings}, func() {
		d.Printf("\n%s, %s.", english.Plural(count[failed], "failure", ""), english.Plural(count[warned], "warning", ""))
	})
	if count[failed] > 0 {
		return exit.Reported(exit.Failure)
	}
	return nil
}

func (d *doctor) report(check string, v verdict, detail, fix string) {
	d.findings = append(d.findings, finding{check, v, detail, fix})
	if d.json {
		return
	}
	d.Printf("%-4s  %-14s  %s", v, check, term.Printable(detail))
	if fix != "" {
		d.Printf("%22sfix: %s", "", term.Printable(fix))
	}
}

// checkCredentials tests every credential, and reports whether the default one works.
func (d *doctor) checkCredentials(ctx context.Context, status *engine.Status) (working bool) {
	for _, backend := range engine.Backends() {
		name, usual, bad := string(backend), backend == status.Backend, warned
		if usual {
			bad = failed
		}
		credential, err := d.config.Credential(ctx, name, d.vault.Get)
		if errors.Is(err, config.ErrNoCredential) {
			if usual {
				d.report(name, failed, "no credential", "run `gemdeck setup`")
			}
			continue
		}
		if err != nil {
			d.report(name, bad, err.Error(), "")
			continue
		}
		if err := d.engine.CheckCredential(ctx, engineCredential(credential)); err != nil {
			d.report(name, bad, fmt.Sprintf("the credential from %s: %v", credential.Source, err), "")
			continue
		}
		working = working || usual
		d.report(name, passed, "accepts the credential from "+credential.Source, "")
	}
	return working
}

// checkModels looks the defaults up in the catalogue and, when online, in the backend's own list.
func (d *doctor) checkModels(ctx context.Context, status *engine.Status, online bool) {
	list, err := d.engine.ListModels(ctx, engine.ListModelsRequest{Live: online})
	if err != nil && online {
		d.report("models", warned, "the backend's list cannot be read: "+err.Error(), "")
		list, err = d.engine.ListModels(ctx, engine.ListModelsRequest{})
	}
	if err != nil {
		d.report("prices", failed, err.Error(), "")
		return
	}
	if date, err := time.Parse(time.DateOnly, list.PricesAsOf); err != nil || time.Since(date) > pricesFreshFor {
		d.report("prices", warned, "as of "+list.PricesAsOf+", so estimates may be off", "update gemdeck, or correct the prices in config.toml")
	} else {
		d.report("prices", passed, "as of "+list.PricesAsOf, "")
	}

	for _, task := range engine.Tasks() {
		usual, check := status.Defaults[task], string(task)+" model"
		fix := fmt.Sprintf("pick one from `gemdeck models`, then run `gemdeck models use %s ID`", task)
		choice, err := d.engine.VetModel(ctx, engine.SetModelRequest{Task: string(task), Model: usual.Model})
		switch {
		case err != nil && usual.Source == "default": // this backend cannot do the task
			d.report(check, warned, err.Error(), "")
		case err != nil:
			d.report(check, failed, fmt.Sprintf("from %s: %v", usual.Source, err), fix)
		case notServed(list, choice.Model):
			d.report(check, failed, fmt.Sprintf("%s does not list %s", status.Backend, choice.Model), fix)
		case len(choice.Warnings) > 0:
			d.report(check, warned, choice.Warnings[0], fix)
		default:
			d.report(check, passed, choice.Model, "")
		}
	}
}

func notServed(list *engine.ModelList, id string) bool {
	id = strings.TrimPrefix(id, "google/") // as OpenRouter spells it
	return slices.ContainsFunc(list.Models, func(m engine.ModelInfo) bool {
		return strings.TrimPrefix(m.ID, "google/") == id && m.Listing == engine.NotServed
	})
}

func (d *doctor) checkBudget(budget *engine.Budget) {
	switch summary := budgetSummary(budget); {
	case budget == nil: // checkLedger says why
	case budget.Problem != "":
		d.report("budget", failed, budget.Problem, "correct it, or run `gemdeck budget set USD`")
	case budget.Paused:
		d.report("budget", warned, summary, "run `gemdeck budget resume`")
	case budget.Limit == nil:
		d.report("budget", warned, summary, "cap what agents can spend with `gemdeck budget set "+proposedBudget+"`")
	case *budget.Left == 0:
		d.report("budget", warned, summary, "wait for the next day, or run `gemdeck budget set USD`")
	default:
		d.report("budget", passed, summary, "")
	}
}

func (d *doctor) checkLedger(ctx context.Context) {
	ledger, err := d.engine.Ledger(ctx)
	if err == nil {
		err = ledger.Check(ctx)
	}
	if err != nil {
		d.report("ledger", failed, err.Error(), "")
		return
	}
	d.report("ledger", passed, "intact", "")
}

func (d *doctor) checkFolders(status *engine.Status) {
	if info, err := os.Stat(d.home); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		d.report("home", warned, d.home+" is open to other users", "run `chmod 700` on it")
	}
	d.checkFolder("home", d.home, "set GEMDECK_HOME to another", "run `gemdeck prune`, and clear out old outputs")
	if status != nil {
		d.checkFolder("outputs", status.OutputDir, "run `gemdeck config set output_dir FOLDER`", "move or delete the files that you no longer need")
	}
}

func (d *doctor) checkFolder(check, dir, elsewhere, tidy string) {
	if err := tryWriting(dir); err != nil {
		d.report(check, failed, fmt.Sprintf("cannot write to %s: %v", dir, err), "make the folder writable, or "+elsewhere)
		return
	}
	var size uint64
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, _ error) error { // what cannot be read is not counted
		if entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += uint64(info.Size())
			}
		}
		return nil
	})
	if detail := dir + " holds " + humanize.Bytes(size); size > largeFolder {
		d.report(check, warned, detail, tidy)
	} else {
		d.report(check, passed, detail, "")
	}
}

// tryWriting makes and deletes a file in dir, or where dir would be made.
func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, ".gemdeck-*.tmp")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWriting(parent)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}
