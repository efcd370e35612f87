package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"

	"github.com/kovidgoyal/imaging/prism/meta"
	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Code points of ITU-T H.273.
const (
	transferSRGB = 13
	transferPQ   = 16
	transferHLG  = 18
)

// checkDynamicRange refuses what would look washed out without tone mapping.
func (h *Header) checkDynamicRange() error {
	if h.profile != nil || h.coding == nil || h.coding.Transfer != transferPQ && h.coding.Transfer != transferHLG {
		return nil
	}
	return &UnsupportedError{
		Kind:    "an HDR picture (PQ or HLG)",
		Command: "ffmpeg -i INPUT -vf zscale=t=linear,format=gbrpf32le,zscale=p=709,tonemap=hable,zscale=t=13,format=rgb24 out.png",
	}
}

// colorPipeline returns the conversion from the header's colour space to sRGB and
// how many channels it takes, or nil if none is needed.
func (h *Header) colorPipeline() (pipeline *icc.Pipeline, inputs int) {
	if h.profile != nil || h.coding == nil {
		return profilePipeline(h.profile)
	}
	// Browsers show every ordinary transfer curve as sRGB's, so only the primaries matter.
	space := meta.CodingIndependentCodePoints{ColorPrimaries: h.coding.Primaries, TransferCharacteristics: transferSRGB, VideoFullRange: 1, IsSet: true}
	return space.PipelineToSRGB(), 3
}

func (h *Header) isSRGB() bool {
	pipeline, _ := h.colorPipeline()
	return pipeline == nil
}

// toSRGB converts inks at once. For other colours it returns what will, or nil if they are sRGB.
func (h *Header) toSRGB(img image.Image) (_ image.Image, recolor func(*image.NRGBA)) {
	pipeline, inputs := h.colorPipeline()
	inks, isCMYK := img.(*image.CMYK)
	switch {
	case pipeline == nil:
	case inputs == 4 && isCMYK:
		return convertInks(inks, pipeline), nil
	case inputs == 3:
		return img, gamutConverter(pipeline.Transform)
	case inputs == 1:
		if rgb := pixel.ToNRGBA(img); pixel.IsGrey(rgb) { // some editors keep a grey profile on a picture that they coloured
			return rgb, colorMapper(func(grey, _, _ float64) (r, g, b float64) {
				out := make([]float64, 4)
				pipeline.TransformGeneral(out, []float64{grey, 0, 0, 0})
				return out[0], out[1], out[2]
			})
		}
	}
	return img, nil
}

// profilePipeline returns the conversion to sRGB and how many channels it
// takes, or nil if the profile is sRGB already. A damaged profile is ignored, as it is in a browser.
func profilePipeline(data []byte) (pipeline *icc.Pipeline, inputs int) {
	if !tagsWithin(data) {
		return nil, 0
	}
	defer func() {
		if recover() != nil {
			pipeline = nil
		}
	}()
	profile, err := icc.DecodeProfile(bytes.NewReader(data))
	if err != nil || profile.IsSRGB() {
		return nil, 0
	}
	inputs = map[icc.ColorSpace]int{icc.ColorSpaceGray: 1, icc.ColorSpaceRGB: 3, icc.ColorSpaceCMYK: 4}[profile.Header.DataColorSpace]
	const blackPoint, clamp, mapGamut, optimise = true, false, false, true
	pipeline, err = profile.CreateTransformerToSRGB(icc.RelativeColorimetricRenderingIntent, blackPoint, inputs, clamp, mapGamut, optimise)
	// The many spellings of sRGB are known by their effect.
	unchanged := pixel.ColorMap(func(r, g, b float64) (float64, float64, float64) { return r, g, b })
	if err != nil || inputs == 3 && agree(unchanged, pipeline.Transform) {
		return nil, 0
	}
	return pipeline, inputs
}

// tagsWithin checks a profile's table of contents, from which the library allocates unchecked.
func tagsWithin(profile []byte) bool {
	const tableStart, entrySize = 132, 12
	if len(profile) < tableStart {
		return false
	}
	number := func(b []byte) int64 { return int64(binary.BigEndian.Uint32(b)) }
	tableEnd := tableStart + entrySize*number(profile[tableStart-4:])
	if tableEnd > int64(len(profile)) {
		return false
	}
	for entry := range slices.Chunk(profile[tableStart:tableEnd], entrySize) {
		if number(entry[4:])+number(entry[8:]) > int64(len(profile)) {
			return false
		}
	}
	return true
}

func convertInks(src *image.CMYK, pipeline *icc.Pipeline) *image.NRGBA {
	return pixel.RewriteRows(&image.NRGBA{Pix: src.Pix, Stride: src.Stride, Rect: src.Rect}, func(p []byte) {
		in, out := make([]float64, 4), make([]float64, 4)
		for ; len(p) >= 4; p = p[4:] {
			in[0], in[1], in[2], in[3] = pixel.Unit(p[0]), pixel.Unit(p[1]), pixel.Unit(p[2]), pixel.Unit(p[3])
			pipeline.TransformGeneral(out, in)
			p[0], p[1], p[2], p[3] = pixel.Level(out[0]), pixel.Level(out[1]), pixel.Level(out[2]), 255
		}
	})
}
