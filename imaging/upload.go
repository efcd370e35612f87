package imaging

import (
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// maxLosslessUpload is the size above which an opaque picture travels as JPEG.
const maxLosslessUpload = 7 << 20

// Upload writes a picture as a model should get it: whole, upright, in sRGB,
// without metadata, as PNG or JPEG, and no larger than maxEdge on a side unless
// that is 0. The Info describes the result, except that Animated and Pages are the source's.
func (r *Room) Upload(w io.Writer, file *io.SectionReader, maxEdge int) (Info, error) {
	h, err := codec.ReadHeader(file)
	if err != nil {
		return Info{}, err
	}
	img, err := r.decode(h) // also when the bytes are kept: damage must show before anything is paid
	if err != nil {
		return Info{}, err
	}
	img = Shrink(img, maxEdge, maxEdge)
	format, err := r.upload(w, h, img)
	return Info{Format: format, Width: img.Bounds().Dx(), Height: img.Bounds().Dy(), Animated: h.Animated, Pages: h.Pages}, err
}

// UploadDecoded is [Room.Upload] for a picture that was decoded from file, and
// then at most cropped and shrunk.
func (r *Room) UploadDecoded(w io.Writer, file *io.SectionReader, img image.Image) (Format, error) {
	h, err := codec.ReadHeader(file)
	if err != nil {
		return "", err
	}
	return r.upload(w, h, img)
}

func (r *Room) upload(w io.Writer, h *codec.Header, img image.Image) (Format, error) {
	if img.Bounds().Size() == h.Size() && h.StoredPlainly() && (h.Format == JPEG || h.Format == PNG) {
		if bare, ok := h.Strip(); ok {
			_, err := io.Copy(w, bare)
			return h.Format, err
		}
	}
	return r.EncodeForUpload(w, img, h.Format)
}

// EncodeForUpload writes a picture as PNG if it has transparency, or if its source
// was lossless and the file is not too large. Otherwise it writes JPEG.
func (r *Room) EncodeForUpload(w io.Writer, img image.Image, source Format) (Format, error) {
	if !Opaque(img) {
		return PNG, r.Encode(w, img, PNG, 0)
	}
	if source.Lossless() || source == GIF {
		data, err := r.encoded(img, PNG, 0)
		if err != nil {
			return "", err
		}
		if len(data) <= maxLosslessUpload {
			_, err := w.Write(data)
			return PNG, err
		}
	}
	return JPEG, r.Encode(w, img, JPEG, 0)
}
