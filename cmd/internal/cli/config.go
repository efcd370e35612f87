package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
)

func (a *app) configCommand() *cobra.Command {
	list := func(*cobra.Command, []string) error { return a.listSettings() }
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show and change the settings",
		Example: "  gemdeck config set timezone Europe/Berlin\n" +
			"  gemdeck config set allowed_roots ~/art ~/work\n" +
			"  gemdeck config get output_dir",
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List every setting, with its value and source", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "get KEY", Short: "Print a setting's value",
			Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeSetting,
			RunE: func(_ *cobra.Command, args []string) error { return a.getSetting(args[0]) },
		},
		&cobra.Command{
			Use: "set KEY VALUE...", Short: "Store a setting in config.toml",
			Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeSetting,
			RunE: func(cmd *cobra.Command, args []string) error { return a.setSetting(cmd.Context(), args[0], args[1:]) },
		},
		&cobra.Command{
			Use: "unset KEY", Short: "Remove a setting from config.toml",
			Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeSetting,
			RunE: func(_ *cobra.Command, args []string) error { return a.unsetSetting(args[0]) },
		},
	)
	a.addJSONFlag(cmd)
	return cmd
}

// listSettings shows the table even beside a mistake, since it helps to find one.
func (a *app) listSettings() error {
	entries, err := a.config.List()
	if err != nil && a.json {
		return settingError(err)
	}
	a.show(map[string]any{"file": a.config.Path(), "settings": entries}, func() {
		rows := [][]string{{"KEY", "VALUE", "SOURCE"}}
		for _, e := range entries {
			rows = append(rows, []string{e.Key, cmp.Or(e.Value, "-"), e.Origin()})
		}
		a.PrintTable(rows)
	})
	return settingError(err)
}

func (a *app) getSetting(name string) error {
	entry, err := a.config.Get(name)
	if err != nil {
		return settingError(err)
	}
	a.show(entry, func() {
		a.Printf("%s", entry.Value)
		if a.OutIsTerminal() {
			a.Notef("%s (%s)", entry.Help, entry.Origin())
		}
	})
	return nil
}

func (a *app) setSetting(ctx context.Context, name string, values []string) error {
	if len(values) > 1 && name != config.KeyAllowedRoots {
		return exit.Usagef("%s takes one value; put quotes around one with spaces", name)
	}
	if task, ok := strings.CutPrefix(name, "models."); ok {
		return a.useModel(ctx, task, values[0])
	}
	value, err := a.config.Check(name, strings.Join(values, string(filepath.ListSeparator)))
	if err == nil {
		err = a.config.Set(name, value)
	}
	if err == nil {
		a.showChange(name, value)
	}
	return settingError(err)
}

func (a *app) unsetSetting(name string) error {
	err := a.config.Unset(name)
	if err == nil {
		a.showChange(name, "")
	}
	return settingError(err)
}

// showChange reports the value now in force, which may not be the one just stored.
func (a *app) showChange(name, stored string) {
	change := struct {
		config.Entry
		Warnings []string `json:"warnings"`
	}{Warnings: []string{}}
	change.Entry, _ = a.config.Get(name)
	change.Key = cmp.Or(change.Key, name) // a misspelt key has no entry
	if change.Variable != "" && stored != "" && change.Value != stored {
		change.Warnings = append(change.Warnings, fmt.Sprintf("stored %s, but %s wins while it is set", stored, change.Origin()))
	}
	if _, err := a.config.List(); err != nil {
		change.Warnings = append(change.Warnings, err.Error())
	}
	a.show(change, func() {
		if change.Value == "" {
			a.Printf("%s is not set.", change.Key)
		} else {
			a.Printf("%s = %s (%s)", change.Key, change.Value, change.Origin())
		}
		a.Warn(change.Warnings)
	})
}

// settingError tells a failure of the file system from a mistake in a setting.
func settingError(err error) error {
	if _, system := errors.AsType[*fs.PathError](err); system || err == nil {
		return exit.WriteFailure(err)
	}
	return exit.Usagef("%v", err)
}

func (a *app) completeSetting(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	entries, _ := a.config.List()
	for _, e := range entries {
		keys = append(keys, cobra.CompletionWithDesc(e.Key, e.Help))
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}
