package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/server/engine"
)

// largeFolder is the size, in bytes, from which a folder is worth clearing.
const largeFolder = 5e9

func (d *Doctor) checkFolders(status *engine.Status) {
	if info, err := os.Stat(d.Home); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		d.report("home", Warned, d.Home+" is open to other users", "run `chmod 700` on it")
	}
	d.checkFolder("home", d.Home, "set GEMDECK_HOME to another", "run `gemdeck prune`, and clear out old outputs")
	if status != nil {
		d.checkFolder("outputs", status.OutputDir, "run `gemdeck config set output_dir FOLDER`", "move or delete the files that you no longer need")
	}
}

func (d *Doctor) checkFolder(check, dir, moveFix, sizeFix string) {
	if err := tryWriting(dir); err != nil {
		d.report(check, Failed, fmt.Sprintf("cannot write to %s: %v", dir, err), "make the folder writable, or "+moveFix)
		return
	}
	var size uint64
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, _ error) error { // what cannot be read is not counted
		if entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += uint64(info.Size())
			}
		}
		return nil
	})
	if detail := dir + " holds " + humanize.Bytes(size); size > largeFolder {
		d.report(check, Warned, detail, sizeFix)
	} else {
		d.report(check, Passed, detail, "")
	}
}

// tryWriting makes and deletes a file in dir, or where dir would be made.
func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, ".gemdeck-*.tmp")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWriting(parent)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}
