package files

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"
)

// Digest tells contents apart. It delays every upload, so it reads stretches in
// parallel, with a hash several times as fast as SHA-256.
func Digest(data *io.SectionReader) (string, error) {
	const stretch, readers = 8 << 20, 4
	sums := make([]uint64, data.Size()/stretch+1)
	var reading errgroup.Group
	for first := range min(readers, len(sums)) {
		reading.Go(func() error {
			buffer := make([]byte, min(max(32<<10, data.Size()>>8), 256<<10))
			for i := first; i < len(sums); i += readers {
				sum := xxhash.New()
				if _, err := io.CopyBuffer(sum, io.NewSectionReader(data, int64(i)*stretch, stretch), buffer); err != nil {
					return err
				}
				sums[i] = sum.Sum64()
			}
			return nil
		})
	}
	err := reading.Wait()
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, data.Size(), sums))), err
}

// Digest is [Digest] of all that has been written, or "" if that cannot be read.
func (s *Spool) Digest() string { return digestOrNothing(s.Data()) }

// DigestAt is [Digest] of the file at path, or "" if there is none that can be read.
func DigestAt(path string) string {
	src, err := OpenFile(path)
	if err != nil {
		return ""
	}
	defer src.Close()
	return digestOrNothing(src.Data)
}

func digestOrNothing(data *io.SectionReader) string {
	digest, err := Digest(data)
	if err != nil {
		return ""
	}
	return digest
}
