package imaging

import (
	"bufio"
	"fmt"
	"image"
	"io"

	"github.com/kovidgoyal/imaging/jpeg"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// Decode reads a whole picture, or an animation's first frame, upright and in sRGB.
func Decode(r *io.SectionReader) (image.Image, Info, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, Info{}, err
	}
	img, err := h.decode(r)
	return img, h.Info, err
}

func (h *header) decode(r *io.SectionReader) (img image.Image, err error) {
	defer blameData(&err)
	if img, err = h.decodeStored(r); err != nil {
		return nil, unreadable(h.Format, err)
	}
	if img, err = h.toSRGB(img); err != nil {
		return nil, err
	}
	img = h.orientation.apply(img)
	if size := img.Bounds().Size(); size != image.Pt(h.Width, h.Height) {
		return nil, unreadable(h.Format, fmt.Errorf("the header says %d×%d but the picture is %d×%d", h.Width, h.Height, size.X, size.Y))
	}
	return img, nil
}

// blameData, when deferred, makes an error of a panic: no file may end the process.
func blameData(err *error) {
	if cause := recover(); cause != nil {
		*err = unreadable("picture", fmt.Errorf("%v", cause))
	}
}

// decodeStored returns the pixels in the file's own orientation and colour space.
func (h *header) decodeStored(r *io.SectionReader) (image.Image, error) {
	buffered := bufio.NewReaderSize(fromStart(r), 64<<10)
	switch h.Format {
	case JPEG:
		return jpeg.Decode(buffered)
	case PNG:
		return decodePNG(r)
	case ICO, SVG:
		return decodePNG(h.wrapped)
	case WebP:
		if h.Animated {
			return h.decodeFirstFrame(r)
		}
		return decodeWebP(buffered)
	case GIF:
		return decodeGIF(buffered, image.Pt(h.Width, h.Height))
	case TIFF:
		return tiff.Decode(fromStart(r))
	case BMP:
		return bmp.Decode(buffered)
	case AVIF:
		return h.decodeAVIF(buffered)
	default:
		return h.decodeHEIC(r)
	}
}
