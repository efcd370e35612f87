//go:build !unix

package term

import "image"

// CellSize returns zero: here only the terminal itself can be asked.
func (s *Streams) CellSize() image.Point { return image.Point{} }
