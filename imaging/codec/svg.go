package codec

import (
	"bytes"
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

// readSVG finds the picture that [encodeSVG] embedded. Vector art is not drawn.
func (h *Header) readSVG(r *io.SectionReader) error {
	data, err := readAt(r, 0, r.Size())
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
	h.wrapped = section(data)
	return h.readPNG(h.wrapped)
}
