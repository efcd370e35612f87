package cli

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
)

func TestClientPickerHidesNoClient(t *testing.T) {
	all := clients.All()
	for n := 1; n <= len(all); n++ {
		last := all[n-1]
		form := huh.NewForm(huh.NewGroup(clientPicker("Choose", all[:n], func(c clients.Client) bool { return c.ID == last.ID })))
		form.Init()
		form.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
		for _, c := range all[:n] {
			if view := form.View(); !strings.Contains(view, c.Name) {
				t.Fatalf("%s is not in\n%s", c.Name, view)
			}
		}
	}
}
