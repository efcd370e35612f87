package program

import (
	"bytes"
	"context"
	"io"
	"os"
	"strconv"
)

// HEICEncoder returns the installed program that writes HEIC. None is built in: HEVC encoders are GPL.
func HEICEncoder() (Name, error) {
	if Sips.Installed() {
		return Sips, nil
	}
	_, err := HeifEnc.Find()
	return HeifEnc, err
}

// EncodeHEIC writes a PNG file's picture to w as HEIC.
func EncodeHEIC(ctx context.Context, w io.Writer, png []byte, quality int) error {
	encoder, err := HEICEncoder()
	if err != nil {
		return err
	}
	dir, err := newFolder()
	if err != nil {
		return err
	}
	defer dir.remove()
	in, out := dir.file("in.png"), dir.file("out.heic")
	if err := os.WriteFile(in, png, 0o600); err != nil {
		return err
	}
	args := []string{"-q", strconv.Itoa(quality), "-o", out, in}
	if encoder == Sips {
		args = []string{"-s", "format", "heic", "-s", "formatOptions", strconv.Itoa(quality), in, "--out", out}
	}
	if err := encoder.run(ctx, nil, nil, args...); err != nil {
		return err
	}
	heic, err := os.ReadFile(out)
	if err != nil {
		return err
	}
	_, err = w.Write(heic)
	return err
}

// DrawSVG returns an SVG as a PNG file of the given size. The document goes
// by standard input, which leaves the renderer no folder to load other files from.
func DrawSVG(ctx context.Context, svg []byte, width, height int) ([]byte, error) {
	var png bytes.Buffer
	err := RSVGConvert.run(ctx, bytes.NewReader(svg), &png, "--format=png", "--width="+strconv.Itoa(width), "--height="+strconv.Itoa(height))
	return png.Bytes(), err
}
