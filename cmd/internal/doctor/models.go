package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/models"
)

// pricesFreshFor is about as long as Google leaves its price list alone.
const pricesFreshFor = 90 * 24 * time.Hour

// checkModels looks the defaults up in the catalogue and, when online, in the backend's own list.
func (d *Doctor) checkModels(ctx context.Context, status *engine.Status, online bool) {
	list, err := d.Engine.ListModels(ctx, models.ListRequest{Live: online})
	if err != nil && online {
		d.report("models", Warned, "the backend's list cannot be read: "+err.Error(), "")
		list, err = d.Engine.ListModels(ctx, models.ListRequest{})
	}
	if err != nil {
		d.report("prices", Failed, err.Error(), "")
		return
	}
	if date, err := time.Parse(time.DateOnly, list.PricesAsOf); err != nil || d.Now().Sub(date) > pricesFreshFor {
		d.report("prices", Warned, "as of "+list.PricesAsOf+", so estimates may be off", "update gemdeck, or correct the prices in config.toml")
	} else {
		d.report("prices", Passed, "as of "+list.PricesAsOf, "")
	}

	for _, task := range call.Tasks() {
		current, check := status.Defaults[task], string(task)+" model"
		fix := fmt.Sprintf("pick one from `gemdeck models`, then run `gemdeck models use %s ID`", task)
		choice, err := d.Engine.VetModel(ctx, models.SetRequest{Task: string(task), Model: current.Model})
		switch {
		case err != nil && current.Source == "default": // this backend cannot do the task
			d.report(check, Warned, err.Error(), "")
		case err != nil:
			d.report(check, Failed, fmt.Sprintf("from %s: %v", current.Source, err), fix)
		case notServed(list, choice.Model):
			d.report(check, Failed, fmt.Sprintf("%s does not list %s", status.Backend, choice.Model), fix)
		case len(choice.Warnings) > 0:
			d.report(check, Warned, choice.Warnings[0], fix)
		default:
			d.report(check, Passed, choice.Model, "")
		}
	}
}

func notServed(list *models.List, id string) bool {
	return slices.ContainsFunc(list.Models, func(m models.Info) bool {
		return providers.BareModelID(m.ID) == providers.BareModelID(id) && m.Listing == models.NotServed
	})
}
