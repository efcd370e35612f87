//go:build unix

package term

import (
	"image"
	"os"

	"golang.org/x/sys/unix"
)

// CellSize returns the pixels in a cell of the terminal, or zero if it does not say.
func (s *Streams) CellSize() image.Point {
	f, ok := s.Out.(*os.File)
	if !ok {
		return image.Point{}
	}
	size, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ)
	if err != nil || size.Col == 0 || size.Row == 0 {
		return image.Point{}
	}
	return image.Pt(int(size.Xpixel/size.Col), int(size.Ypixel/size.Row))
}
