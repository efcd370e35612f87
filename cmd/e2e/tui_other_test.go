//go:build !unix

package e2e

import "github.com/gemdeck/gemdeck/usage"

func (w *world) wantOnDashboard(usage.Money) {
	w.t.Log("the dashboard is not checked: there is no tmux here")
}
