package codec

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
	h, err := ReadHeader(r)
	if err != nil {
		return nil, Info{}, err
	}
	img, err := h.Decode(r)
	return img, h.Info, err
}

// Decode reads the picture that the header describes.
func (h *Header) Decode(r *io.SectionReader) (img image.Image, err error) {
	defer recoverToError(&err)
	if img, err = h.decodeStored(r); err != nil {
		return nil, decodeError(h.Format, err)
	}
	if img, err = h.toSRGB(img); err != nil {
		return nil, err
	}
	img = h.orientation.apply(img)
	if size := img.Bounds().Size(); size != image.Pt(h.Width, h.Height) {
		return nil, decodeError(h.Format, fmt.Errorf("the header says %d×%d but the picture is %d×%d", h.Width, h.Height, size.X, size.Y))
	}
	return img, nil
}

// recoverToError, when deferred, makes an error of a panic: no file may end the process.
func recoverToError(err *error) {
	if cause := recover(); cause != nil {
		*err = decodeError("picture", fmt.Errorf("%v", cause))
	}
}

// decodeStored returns the pixels in the file's own orientation and colour space.
func (h *Header) decodeStored(r *io.SectionReader) (image.Image, error) {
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

// Strip returns a JPEG or PNG file without its metadata. It reports false if the
// picture, which must have been decoded, would then look different.
func (h *Header) Strip(r *io.SectionReader) (data []byte, ok bool, err error) {
	if h.orientation.turns() || h.recolored || h.Format != JPEG && h.Format != PNG {
		return nil, false, nil
	}
	if data, err = readAt(r, 0, r.Size()); err != nil {
		return nil, false, err
	}
	if h.Format == JPEG {
		data, err = stripJPEG(data)
	} else {
		data, err = stripPNG(data)
	}
	return data, true, err
}
