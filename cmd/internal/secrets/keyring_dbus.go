//go:build !darwin && !windows

package secrets

// This file speaks to the Secret Service itself, since go-keyring launches a
// bus where there is none, always raises the unlock dialog, even from a headless
// server, and takes no deadline with which to end either.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/godbus/dbus/v5"
)

const (
	secretsName       = "org.freedesktop.secrets"
	secretsAPI        = "org.freedesktop.Secret."
	servicePath       = dbus.ObjectPath("/org/freedesktop/secrets")
	defaultCollection = servicePath + "/aliases/default"
	noObject          = dbus.ObjectPath("/")
)

var errLocked = errors.New("the keyring is locked")

// secret is the Secret Service's wire form of a stored value.
type secret struct {
	Session     dbus.ObjectPath
	Parameters  []byte
	Value       []byte
	ContentType string
}

// secretService is one connection, which ends with the context it was dialled with.
type secretService struct {
	*dbus.Conn
	session dbus.ObjectPath
}

func (v *Vault) keyringGet(ctx context.Context, account string) (string, error) {
	s, err := dialSecrets(ctx, v.likelyBus())
	if err != nil {
		return "", err
	}
	defer s.Close()
	item, err := s.find(account)
	if err != nil {
		return "", err
	}
	var found secret
	err = s.call(item, "Item.GetSecret", s.session).Store(&found)
	return string(found.Value), err
}

func (v *Vault) keyringSet(ctx context.Context, account, key string) error {
	s, err := dialSecrets(ctx, v.namedBus())
	if err != nil {
		return err
	}
	defer s.Close()
	properties := map[string]dbus.Variant{
		secretsAPI + "Item.Label":      dbus.MakeVariant(keyringService + " " + account),
		secretsAPI + "Item.Attributes": dbus.MakeVariant(attributes(account)),
	}
	value := secret{Session: s.session, Value: []byte(key), ContentType: "text/plain"}
	var item, prompt dbus.ObjectPath
	err = s.call(defaultCollection, "Collection.CreateItem", properties, value, true).Store(&item, &prompt)
	if err == nil && prompt != noObject {
		return errLocked
	}
	return err
}

func (v *Vault) keyringDelete(ctx context.Context, account string) error {
	s, err := dialSecrets(ctx, v.likelyBus())
	if err != nil {
		return err
	}
	defer s.Close()
	item, err := s.find(account)
	if err != nil {
		return err
	}
	var prompt dbus.ObjectPath
	if err = s.call(item, "Item.Delete").Store(&prompt); err == nil && prompt != noObject {
		return errLocked
	}
	return err
}

func (v *Vault) namedBus() string { return v.variable("DBUS_SESSION_BUS_ADDRESS") }

// likelyBus also tries the bus's usual place, for a key known to be in the
// keyring: some MCP clients strip the address from a server's environment.
func (v *Vault) likelyBus() string {
	dir := cmp.Or(v.variable("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	return cmp.Or(v.namedBus(), "unix:path="+dbus.EscapeBusAddressValue(dir+"/bus"))
}

func dialSecrets(ctx context.Context, address string) (*secretService, error) {
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("the keyring is out of reach without DBUS_SESSION_BUS_ADDRESS (%w)", err)
	}
	s := &secretService{Conn: conn}
	var output dbus.Variant
	if err := s.call(servicePath, "Service.OpenSession", "plain", dbus.MakeVariant("")).Store(&output, &s.session); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the keyring is not running (%w)", err)
	}
	return s, nil
}

func (s *secretService) call(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return s.Object(secretsName, path).CallWithContext(s.Context(), secretsAPI+method, 0, args...)
}

func (s *secretService) find(account string) (dbus.ObjectPath, error) {
	var unlocked, locked []dbus.ObjectPath
	err := s.call(servicePath, "Service.SearchItems", attributes(account)).Store(&unlocked, &locked)
	if err == nil && len(unlocked) == 0 && len(locked) > 0 {
		// This opens a keyring that has no password. For any other it returns
		// a prompt, which appears only if it is called.
		var prompt dbus.ObjectPath
		err = s.call(servicePath, "Service.Unlock", locked).Store(&unlocked, &prompt)
	}
	switch {
	case err != nil:
		return "", err
	case len(unlocked) > 0:
		return unlocked[0], nil
	case len(locked) > 0:
		return "", errLocked
	}
	return "", errNoEntry
}

func attributes(account string) map[string]string {
	return map[string]string{"service": keyringService, "username": account}
}
