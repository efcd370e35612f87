package codec

import (
	"context"
	"fmt"
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging/program"
)

func findHEICEncoder() (program.Name, error) {
	encoder, err := program.HEICEncoder()
	if err != nil {
		return "", fmt.Errorf("writing HEIC needs an outside program: %w, or use AVIF", err)
	}
	return encoder, nil
}

func encodeHEIC(w io.Writer, img image.Image, quality int) error {
	if _, err := findHEICEncoder(); err != nil {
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
