//go:build !darwin && !windows

package notify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/godbus/dbus/v5"
)

// show also tries the bus's usual place, since some MCP clients strip its address from a server's environment.
func (n Notifier) show(ctx context.Context, title, message string) error {
	dir := cmp.Or(n.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	address := cmp.Or(n.Getenv("DBUS_SESSION_BUS_ADDRESS"), "unix:path="+dbus.EscapeBusAddressValue(dir+"/bus"))
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer bus.Close()
	const service, replacesNone, usualTime = "org.freedesktop.Notifications", uint32(0), int32(-1)
	body := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\x00", "").Replace(strings.ToValidUTF8(message, "")) // it is read as markup
	return bus.Object(service, "/org/freedesktop/Notifications").CallWithContext(ctx, service+".Notify", 0,
		"gemdeck", replacesNone, "", title, body, []string{}, map[string]dbus.Variant{}, usualTime).Err
}
