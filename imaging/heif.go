package imaging

import (
	"errors"
	"io"

	"github.com/gen2brain/avif"
	"github.com/gen2brain/heic"
)

func (h *header) readHEIF(r *io.SectionReader) error {
	if h.Format == AVIF {
		return h.readConfig(r, avif.DecodeConfig)
	}
	return h.readConfig(r, heic.DecodeConfig)
}

func findHEICEncoder() (string, error) {
	return "", errors.New("HEIC cannot be written; use AVIF or JPEG")
}
