package imaging

import (
	"bytes"
	"cmp"
	"image"
	"image/draw"
	"io"

	ops "github.com/disintegration/imaging"
	"github.com/gen2brain/avif"
	"github.com/gen2brain/webp"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// defaultQuality is about the least at which each lossy format shows no damage. It is 0 for the others.
func (f Format) defaultQuality() int {
	return map[Format]int{JPEG: 90, WebP: 85, AVIF: 70, HEIC: 60}[f]
}

// Encode writes a picture. Quality runs from 1 to 100, is ignored by lossless
// formats, and when 0 is the format's default. Where a format has no
// transparency, the picture lands on white.
//
// The WebP, AVIF and HEIC codecs run as WebAssembly, compiled on first use, and
// print to whatever [os.Stdout] is at that moment.
func Encode(w io.Writer, img image.Image, f Format, quality int) error {
	if err := f.CheckSize(img.Bounds().Dx(), img.Bounds().Dy()); err != nil {
		return err
	}
	quality = cmp.Or(quality, f.defaultQuality())
	switch f {
	case JPEG:
		return encodeJPEG(w, img, quality)
	case PNG:
		return encodePNG(w, img)
	case WebP:
		// The encoder ignores stride, so it gets a tight copy. Method 2 is much faster than its default, and nearly as small.
		return webp.Encode(w, ops.Clone(toNRGBA(img)), webp.Options{Quality: quality, Method: 2})
	case AVIF:
		premultiplied := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
		draw.Draw(premultiplied, premultiplied.Rect, toNRGBA(img), image.Point{}, draw.Src)
		return avif.Encode(w, premultiplied, avif.Options{Quality: quality, QualityAlpha: 100, ChromaSubsampling: image.YCbCrSubsampleRatio420})
	case HEIC:
		return encodeHEIC(w, img, quality)
	case GIF:
		return encodeGIF(w, img)
	case TIFF:
		return tiff.Encode(w, toNRGBA(img), &tiff.Options{Compression: tiff.Deflate})
	case BMP:
		return bmp.Encode(w, onWhite(img))
	case ICO:
		return EncodeICO(w, img, IconSizes(img))
	case SVG:
		return encodeSVG(w, img)
	}
	return f.Writable()
}

func encoded(img image.Image, f Format, quality int) ([]byte, error) {
	var out bytes.Buffer
	err := Encode(&out, img, f, quality)
	return out.Bytes(), err
}

// EncodeWithin returns the file of the best quality, up to maxQuality unless
// that is 0, that is no larger than maxBytes; if none is, it returns the
// smallest. The quality is 0 for a format without one.
func EncodeWithin(img image.Image, f Format, maxQuality, maxBytes int) (data []byte, quality int, err error) {
	low, high := 1, cmp.Or(maxQuality, 100)
	if f.defaultQuality() == 0 {
		low, high = 0, 0
	}
	img = toNRGBA(img)
	for try := high; low <= high; try = (low + high + 1) / 2 {
		candidate, err := encoded(img, f, try)
		if err != nil {
			return nil, 0, err
		}
		fits := len(candidate) <= maxBytes
		if fits || data == nil || len(data) > maxBytes {
			data, quality = candidate, try
		}
		if fits {
			low = try + 1
		} else {
			high = try - 1
		}
	}
	return data, quality, nil
}
