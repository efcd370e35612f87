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

func newConfigCommand(out *printer, eng engineFunc, store *config.Store) *cobra.Command {
	list := func(*cobra.Command, []string) error { return listSettings(out, store) }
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
			Args: cobra.ExactArgs(1), ValidArgsFunction: completeSetting(store),
			RunE: func(_ *cobra.Command, args []string) error { return getSetting(out, store, args[0]) },
		},
		&cobra.Command{
			Use: "set KEY VALUE...", Short: "Store a setting in config.toml",
			Args: cobra.MinimumNArgs(2), ValidArgsFunction: completeSetting(store),
			RunE: func(cmd *cobra.Command, args []string) error {
				return setSetting(cmd.Context(), out, eng, store, args[0], args[1:])
			},
		},
		&cobra.Command{
			Use: "unset KEY", Short: "Remove a setting from config.toml",
			Args: cobra.ExactArgs(1), ValidArgsFunction: completeSetting(store),
			RunE: func(_ *cobra.Command, args []string) error { return unsetSetting(out, store, args[0]) },
		},
	)
	out.addJSONFlag(cmd)
	return cmd
}

// listSettings shows the table even beside a mistake, since it helps to find one.
func listSettings(out *printer, store *config.Store) error {
	entries, err := store.List()
	if err != nil && out.json {
		return settingError(err)
	}
	out.show(map[string]any{"file": store.Path(), "settings": entries}, func() {
		rows := [][]string{{"KEY", "VALUE", "SOURCE"}}
		for _, e := range entries {
			rows = append(rows, []string{e.Key, cmp.Or(e.Value, "-"), e.Origin()})
		}
		out.PrintTable(rows)
	})
	return settingError(err)
}

func getSetting(out *printer, store *config.Store, name string) error {
	entry, err := store.Get(name)
	if err != nil {
		return settingError(err)
	}
	out.show(entry, func() {
		out.Printf("%s", entry.Value)
		if out.OutIsTerminal() {
			out.Notef("%s (%s)", entry.Help, entry.Origin())
		}
	})
	return nil
}

func setSetting(ctx context.Context, out *printer, eng engineFunc, store *config.Store, name string, values []string) error {
	if len(values) > 1 && name != config.KeyAllowedRoots {
		return exit.Usagef("%s takes one value; put quotes around one with spaces", name)
	}
	if task, ok := strings.CutPrefix(name, "models."); ok {
		return useModel(ctx, out, eng, store, task, values[0])
	}
	value, err := store.Check(name, strings.Join(values, string(filepath.ListSeparator)))
	if err == nil {
		err = store.Set(name, value)
	}
	if err == nil {
		showChange(out, store, name, value)
	}
	return settingError(err)
}

func unsetSetting(out *printer, store *config.Store, name string) error {
	err := store.Unset(name)
	if err == nil {
		showChange(out, store, name, "")
	}
	return settingError(err)
}

// showChange reports the value now in force, which may not be the one just stored.
func showChange(out *printer, store *config.Store, name, stored string) {
	change := struct {
		config.Entry
		Warnings []string `json:"warnings"`
	}{Warnings: []string{}}
	change.Entry, _ = store.Get(name)
	change.Key = cmp.Or(change.Key, name) // a misspelt key has no entry
	if change.Variable != "" && stored != "" && change.Value != stored {
		change.Warnings = append(change.Warnings, fmt.Sprintf("stored %s, but %s wins while it is set", stored, change.Origin()))
	}
	if _, err := store.List(); err != nil {
		change.Warnings = append(change.Warnings, err.Error())
	}
	out.show(change, func() {
		if change.Value == "" {
			out.Printf("%s is not set.", change.Key)
		} else {
			out.Printf("%s = %s (%s)", change.Key, change.Value, change.Origin())
		}
		out.Warn(change.Warnings)
	})
}

// settingError tells a failure of the file system from a mistake in a setting.
func settingError(err error) error {
	if _, system := errors.AsType[*fs.PathError](err); system || err == nil {
		return exit.WriteFailure(err)
	}
	return exit.Usagef("%v", err)
}

func completeSetting(store *config.Store) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		entries, _ := store.List()
		for _, e := range entries {
			keys = append(keys, cobra.CompletionWithDesc(e.Key, e.Help))
		}
		return keys, cobra.ShellCompDirectiveNoFileComp
	}
}
