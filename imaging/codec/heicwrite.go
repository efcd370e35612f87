package codec

import (
	"context"
	"fmt"
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging/program"
)

func checkHEICEncoder() error {
	if _, err := program.HEICEncoder(); err != nil {
		return fmt.Errorf("writing HEIC needs an outside program: %w, or use AVIF", err)
	}
	return nil
}

func encodeHEIC(w io.Writer, img image.Image, quality int) error {
	if err := checkHEICEncoder(); err != nil {
		return err
	}
	source, err := encoded(img, PNG, 0)
	if err != nil {
		return err
	}
	if err := program.EncodeHEIC(context.Background(), w, source, quality); err != nil {
		return fmt.Errorf("%w; use AVIF instead", err)
	}
	return nil
}
