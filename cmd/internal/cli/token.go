package cli

import "github.com/spf13/cobra"

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print the bearer token of the HTTP endpoint",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			token, err := a.token()
			if err == nil {
				a.show(map[string]string{"token": token}, func() { a.Printf("%s", token) })
			}
			return err
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}
