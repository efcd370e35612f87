package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/guard"
)

func newTokenCommand(out *printer, home string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print the bearer token of the HTTP endpoint",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			token, err := httpToken(home)
			if err == nil {
				out.show(map[string]string{"token": token}, func() { out.Printf("%s", token) })
			}
			return err
		},
	}
	out.addJSONFlag(cmd)
	return cmd
}

// httpToken returns the bearer token of the HTTP endpoint, making it on first use.
func httpToken(home string) (string, error) { return guard.Token(filepath.Join(home, "token")) }
