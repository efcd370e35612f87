package main

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"time"

	"github.com/pkg/browser"
)

// openAddress hands an address to the system. Some launchers return only when the
// window is closed, so one that has not failed within a moment is left running.
func openAddress(address string) error {
	ended := make(chan error, 1)
	go func() { ended <- browser.OpenURL(address) }()
	select {
	case err := <-ended:
		return err
	case <-time.After(500 * time.Millisecond):
		return nil
	}
}

func openInViewer(file string) error {
	address := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(file))}
	if err := openAddress(address.String()); err != nil {
		return fmt.Errorf("no viewer opened it (%w); press y to copy its path", err)
	}
	return nil
}
