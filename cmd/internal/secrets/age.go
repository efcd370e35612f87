package secrets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
)

const (
	passphraseVariable = "GEMDECK_PASSPHRASE"
	// scryptCost takes 64 MB to unlock; age's default would take 256 MB in every server.
	scryptCost = 16
)

func (v *Vault) encrypt(key string) (string, error) {
	recipient, err := v.recipient()
	if err != nil {
		return "", err
	}
	var sealed strings.Builder
	w, err := age.Encrypt(&sealed, recipient)
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(w, key)
	err = errors.Join(err, w.Close())
	return sealed.String(), err
}

func (v *Vault) decrypt(sealed string) (string, error) {
	r, err := age.Decrypt(strings.NewReader(sealed), opener{v})
	if err != nil {
		return "", err
	}
	key, err := io.ReadAll(r)
	return string(key), err
}

// recipient is the passphrase when one is set, else the key file, which it
// creates on first use. The caller holds the vault's lock.
func (v *Vault) recipient() (age.Recipient, error) {
	if passphrase := v.variable(passphraseVariable); passphrase != "" {
		recipient, err := age.NewScryptRecipient(passphrase)
		if err != nil {
			return nil, err
		}
		recipient.SetWorkFactor(scryptCost)
		return recipient, nil
	}
	identity, err := v.keyFile()
	if errors.Is(err, fs.ErrNotExist) {
		if identity, err = age.GenerateX25519Identity(); err == nil {
			err = writePrivate(v.keyFilePath(), identity.String()+"\n")
		}
	}
	if err != nil {
		return nil, err
	}
	return identity.Recipient(), nil
}

func (v *Vault) keyFilePath() string { return filepath.Join(v.home, "credentials.key") }

func (v *Vault) keyFile() (*age.X25519Identity, error) {
	data, err := os.ReadFile(v.keyFilePath())
	if err != nil {
		return nil, err
	}
	identity, err := age.ParseX25519Identity(strings.TrimSpace(string(data)))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: restore or delete it", v.keyFilePath())
	}
	return identity, nil
}

// opener is an age.Identity that tries whichever secret a file was sealed
// with, so that a failure names the right one.
type opener struct{ vault *Vault }

func (o opener) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if len(stanzas) == 1 && stanzas[0].Type == "scrypt" {
		identity, err := age.NewScryptIdentity(o.vault.variable(passphraseVariable))
		if err != nil {
			return nil, fmt.Errorf("it is sealed with a passphrase: set %s for this process", passphraseVariable)
		}
		return unwrap(identity, passphraseVariable, stanzas)
	}
	identity, err := o.vault.keyFile()
	if err != nil {
		return nil, err
	}
	return unwrap(identity, o.vault.keyFilePath(), stanzas)
}

func unwrap(identity age.Identity, name string, stanzas []*age.Stanza) ([]byte, error) {
	fileKey, err := identity.Unwrap(stanzas)
	if errors.Is(err, age.ErrIncorrectIdentity) {
		return nil, fmt.Errorf("%s does not open it", name)
	}
	return fileKey, err
}
