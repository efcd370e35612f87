package tools

import (
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// ListModels is the row that gives `gemdeck models` its flags.
func ListModels() Tool {
	return Tool{
		Name: "list_models", Title: "List models", set: setManage, Effect: readsRemotely,
		About:   "List models with their capabilities and prices, and the current defaults.",
		Command: Command{flagsOf: "models"},
		params: []param{
			choice("capability", "", providers.Capabilities()...).help("only models that can do this, such as generate_image"),
			choice("provider", "", providers.Backends()...).or("backend").help("only models of " + providers.BackendChoices(nil)),
			boolean("include_paid", "Default true; false lists only free-tier models").help("also list models that have no free tier").usually(true),
			boolean("live", "Compare with the backend's own list, at no cost"),
		},
		action: queryAction((*engine.Engine).ListModels),
	}
}

// SetsState reports whether the named tool changes what later calls of the same process do.
func SetsState(name string) bool { return name == setModel().Name }

func setModel() Tool {
	return Tool{
		Name: "set_model", Title: "Set a default model", set: setManage, Effect: changesState,
		About:  "Change the default model for a task until this server stops. For one call, pass model.",
		params: []param{choice("task", "", call.Tasks()...).required(), text("model", "").required()},
		action: queryAction((*engine.Engine).SetModel),
	}
}
