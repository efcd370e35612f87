package codec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"
)

const heicTimeout = 5 * time.Minute

// findHEICEncoder returns the installed program that writes HEIC. None is built in: HEVC encoders are GPL.
func findHEICEncoder() (string, error) {
	if path, err := exec.LookPath("sips"); err == nil && runtime.GOOS == "darwin" {
		return path, nil
	}
	path, err := exec.LookPath("heif-enc")
	if err != nil {
		return "", errors.New("writing HEIC needs the heif-enc program, which is not on PATH; install libheif's tools (libheif-examples on Debian), or use AVIF")
	}
	return path, nil
}

func encodeHEIC(w io.Writer, img image.Image, quality int) error {
	program, err := findHEICEncoder()
	if err != nil {
		return err
	}
	source, err := encoded(img, PNG, 0)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gemdeck-heic-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "in.png"), filepath.Join(dir, "out.heic")
	if err := os.WriteFile(in, source, 0o600); err != nil {
		return err
	}

	args := []string{"-q", strconv.Itoa(quality), "-o", out, in}
	if filepath.Base(program) == "sips" {
		args = []string{"-s", "format", "heic", "-s", "formatOptions", strconv.Itoa(quality), in, "--out", out}
	}
	ctx, cancel := context.WithTimeout(context.Background(), heicTimeout)
	defer cancel()
	if said, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s failed (%w): %s; use AVIF instead", filepath.Base(program), err, bytes.TrimSpace(said))
	}
	data, err := os.ReadFile(out)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}
