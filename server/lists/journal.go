package lists

import (
	"bufio"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	journalFolder = "lists"
	// keptFor is how long a destination that no run has used is remembered.
	keptFor  = 365 * 24 * time.Hour
	lockPoll = 50 * time.Millisecond
)

// A secret can be derived only from what it stands for, and the home's key.
type secret [sha256.Size]byte

// A digest tells secrets apart, and gives none away.
type digest uint64

func (s secret) digest() digest {
	sum := sha256.Sum256(s[:])
	return digest(binary.BigEndian.Uint64(sum[:]))
}

func (s secret) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(s[:]) // the key has a right size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// An entry is a line of a journal. It holds no prompt, no path and no readable answer.
type entry struct {
	// Slot was given the result of Key, by Model.
	Slot, Key, Model digest `json:",omitempty"`
	// Serial is the number in the name of a picture whose row, of these Cells, gave it none.
	Cells  digest `json:",omitempty"`
	Serial int    `json:",omitempty"`
	// Unless is the content of the file that the result was about to replace.
	Unless string `json:",omitempty"`
	Reply  *reply `json:",omitempty"`
	// Answer is sealed with the secret behind Key.
	Answer []byte `json:",omitempty"`
	// Batch, on a line of its own, is a job that may go on to add entries.
	Batch string `json:",omitempty"`
}

// A span is a stretch of a file.
type span struct{ offset, length int64 }

func (s span) in(r io.ReaderAt) io.Reader { return io.NewSectionReader(r, s.offset, s.length) }

// A journal says what has been made for one destination. Lines are only added, and a slot's last one counts.
type journal struct {
	path string
	key  []byte
	lock *flock.Flock // nil on a dry run

	// The rest is the journal as it was when the run began. file is nil if there was none.
	file    *os.File
	latest  map[digest]span
	serials map[digest]int // by cells
	batches []string
	lines   int
}

func openJournal(ctx context.Context, env Env, destination string) (_ *journal, err error) {
	j := &journal{}
	defer func() {
		if err != nil {
			j.close()
			err = cmp.Or(ctx.Err(), call.Errorf(call.FileWriteError, "the list's progress cannot be recorded, so nothing was sent: %v", files.Describe(err)))
		}
	}()
	if j.key, err = env.In.Scope.Store.RequestKey(); err != nil {
		return nil, err
	}
	j.path = filepath.Join(env.Home, journalFolder, fmt.Sprintf("%016x.jsonl", j.digest(files.Identity(destination))))
	if env.DryRun {
		if err = j.read(); len(j.batches) > 0 {
			env.Call.Warn("an economy batch may still be making some of these pictures; the real call would wait for it, and leave those out")
		}
		return j, err
	}
	if err := j.takeTurn(ctx, env.Call); err != nil {
		return nil, err
	}
	if err := j.read(); err != nil {
		return nil, err
	}
	for _, id := range j.batches {
		if err := env.AwaitJob(ctx, id); err != nil {
			return nil, err
		}
	}
	if len(j.batches) > 0 || j.lines > 2*len(j.latest) {
		if err := j.compact(); err != nil {
			return nil, err
		}
	}
	return j, appendTo(j.path, false) // which shows that it can be written, and that it is in use
}

// takeTurn waits however long another run takes, even a suspended one: going on would pay for its rows again.
func (j *journal) takeTurn(ctx context.Context, c *call.Call) error {
	dir := filepath.Dir(j.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	sweep(dir, j.path)
	j.lock = flock.New(lockOf(j.path))
	if free, err := j.lock.TryLock(); free || err != nil {
		return err
	}
	c.Progress("Waiting for another list with the same destination")
	_, err := j.lock.TryLockContext(ctx, lockPoll)
	return err
}

func lockOf(journalPath string) string { return strings.TrimSuffix(journalPath, ".jsonl") + ".lock" }

// sweep removes the other journals that have been unused for too long.
func sweep(dir, own string) {
	entries, _ := os.ReadDir(dir) // the next run tries again
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if info, err := e.Info(); err == nil && filepath.Ext(path) == ".jsonl" && path != own && time.Since(info.ModTime()) > keptFor {
			_, _ = os.Remove(path), os.Remove(lockOf(path))
		}
	}
}

func (j *journal) read() error {
	j.closeFile()
	j.latest, j.serials, j.batches, j.lines = map[digest]span{}, map[digest]int{}, nil, 0
	file, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	j.file = file
	for lines, offset := bufio.NewReader(file), int64(0); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		var e entry
		switch {
		case json.Unmarshal(line, &e) != nil: // a kill can leave half a line
		case e.Batch != "":
			j.batches = append(j.batches, e.Batch)
		default:
			j.latest[e.Slot] = span{offset, int64(len(line))}
			if j.lines++; e.Serial > 0 {
				j.serials[e.Cells] = e.Serial
			}
		}
		offset += int64(len(line))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// compact keeps each slot's last line alone. No batch may be running.
func (j *journal) compact() error {
	if err := j.read(); err != nil {
		return err
	}
	err := files.WriteAtomic(j.path, 0o600, func(w io.Writer) error {
		defer j.closeFile() // Windows replaces no open file
		buffered := bufio.NewWriter(w)
		for _, line := range j.latest {
			if _, err := buffered.ReadFrom(line.in(j.file)); err != nil {
				return err
			}
			_ = buffered.WriteByte('\n') // Flush tells
		}
		return buffered.Flush()
	})
	return cmp.Or(err, j.read())
}

// find returns what a slot had been given when the run began.
func (j *journal) find(slot digest) (e entry, found bool) {
	line, found := j.latest[slot]
	return e, found && json.NewDecoder(line.in(j.file)).Decode(&e) == nil
}

func (j *journal) secret(parts ...any) (s secret) {
	mac := hmac.New(sha256.New, j.key)
	_ = json.NewEncoder(mac).Encode(parts) // they came from JSON, or are strings and numbers
	mac.Sum(s[:0])
	return s
}

func (j *journal) digest(parts ...any) digest { return j.secret(parts...).digest() }

func (j *journal) closeFile() {
	if j.file != nil {
		_ = j.file.Close()
		j.file = nil
	}
}

func (j *journal) close() {
	if j.closeFile(); j.lock != nil {
		_ = j.lock.Close()
	}
}

// appendTo adds entries in one write, as any process may. It starts a new line, in case the last was cut.
func appendTo(path string, durably bool, entries ...entry) error {
	lines := []byte{'\n'}
	for _, e := range entries {
		encoded, _ := json.Marshal(e) // numbers, strings and bytes
		lines = append(append(lines, encoded...), '\n')
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(lines); err == nil && durably {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
