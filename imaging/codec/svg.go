package codec

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"io"
)

// An SVG of ours is these three pieces, with the size and the PNG between them.
const (
	svgStart = `<svg xmlns="http://www.w3.org/2000/svg" data-gemdeck="picture"`
	svgData  = ` href="data:image/png;base64,`
	svgEnd   = `"/></svg>`
)

func encodeSVG(w io.Writer, img image.Image) error {
	data, err := encoded(img, PNG, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, svgStart+` width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d"><image width="%[1]d" height="%[2]d"`+svgData+"%[3]s"+svgEnd+"\n",
		img.Bounds().Dx(), img.Bounds().Dy(), base64.StdEncoding.EncodeToString(data))
	return err
}

// An svgFile holds the picture that [encodeSVG] embedded.
type svgFile struct{ png wrappedPNG }

func (f *svgFile) decode(context.Context, *Header) (image.Image, error) { return decodePNG(f.png.file) }

func (f *svgFile) readHeader(h *Header) error {
	data, err := readAt(h.file, 0, h.file.Size())
	if err != nil {
		return err
	}
	_, data, _ = bytes.Cut(data, []byte(svgData))
	data, whole := bytes.CutSuffix(bytes.TrimSpace(data), []byte(svgEnd))
	if !whole {
		return errors.New("it holds something other than one embedded picture")
	}
	if data, err = base64.StdEncoding.AppendDecode(nil, data); err != nil {
		return err
	}
	return f.png.readHeader(h, section(data))
}
