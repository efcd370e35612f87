package term

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"time"

	"github.com/pkg/browser"
)

// OpenAddress hands an address to the system. Some launchers return only when the
// window is closed, so one that has not failed within a moment is left running.
func OpenAddress(address string) error {
	ended := make(chan error, 1)
	go func() { ended <- browser.OpenURL(address) }()
	select {
	case err := <-ended:
		return err
	case <-time.After(500 * time.Millisecond):
		return nil
	}
}

// OpenFile shows a file in the system's viewer.
func OpenFile(file string) error {
	address := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(file))}
	if err := OpenAddress(address.String()); err != nil {
		return fmt.Errorf("no viewer opened it (%w); press y to copy its path", err)
	}
	return nil
}
