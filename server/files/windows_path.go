package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// wslDrives is where WSL mounts Windows' drives, each under its letter.
const wslDrives = "/mnt"

// fromWindows translates a path that was written for Windows on a system that is not
// Windows, where it would otherwise be one file name with backslashes in it.
func fromWindows(path, drives string) (string, error) {
	if filepath.Separator == '\\' {
		return path, nil
	}
	slashed := strings.ReplaceAll(path, `\`, "/")
	switch letter := strings.ToLower(path[:1]); {
	case letter >= "a" && letter <= "z" && strings.HasPrefix(slashed[1:], ":/"):
		if drive := filepath.Join(drives, letter); isFolder(filepath.Join(drive, "Users")) || isFolder(drive) && isWSL() {
			return drive + slashed[2:], nil
		}
	case strings.HasPrefix(path, `\\`):
		// \\wsl$\Ubuntu\home\me is how Windows names this system's /home/me.
		if parts := strings.SplitN(slashed[2:], "/", 3); len(parts) == 3 && strings.HasPrefix(strings.ToLower(parts[0]), "wsl") && isWSL() {
			return "/" + parts[2], nil
		}
	default:
		return path, nil
	}
	return "", fmt.Errorf("%s is a Windows path, and this computer has no such drive; use a path such as ~/a.png", path)
}

func isWSL() bool {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease") // absent elsewhere than on Linux
	return strings.Contains(strings.ToLower(string(release)), "microsoft")
}
