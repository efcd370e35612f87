//go:build !unix

package config

import (
	"os"
	"time"
)

// changeTime is when a file was last written.
func changeTime(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
