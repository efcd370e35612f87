//go:build unix

package config

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime is when a file was last written or moved. Unlike its modification time, no copy can preserve it.
func changeTime(path string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}
