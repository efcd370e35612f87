package history

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// Locate returns where an output is now, having checked the content.
func (l *Library) Locate(ctx context.Context, o usage.Output) (Location, error) {
	finder, err := l.thoroughFinder(ctx)
	if err != nil {
		return Location{}, err
	}
	if found := finder.Output(ctx, o); found.Path != "" {
		return found, nil
	}
	return Location{}, call.Invalid("this version of %s is no longer kept, and is not in its folder or project; if it was moved, `gemdeck history --file NEW_PATH` finds it again", o.Path)
}

// Trash takes an output off the list, and moves its file among the kept ones. A file
// that has been replaced or changed since is not this output, and stays where it is.
func (l *Library) Trash(ctx context.Context, id int64) error {
	ledger, err := l.ledger(ctx)
	if err != nil {
		return err
	}
	o, err := ledger.Output(ctx, id)
	if err != nil || o.Trash.Trashed {
		return wrapLedger(err)
	}
	now := l.NewFinder(ledger).Output(ctx, o)
	if now.Path == "" || now.Kept {
		return wrapLedger(ledger.SetTrashed(ctx, o.ID, usage.Trashing{Trashed: true}))
	}
	err = l.files.Trash(now.Path, o.Digest, func(kept string) error {
		return ledger.SetTrashed(ctx, o.ID, usage.Trashing{Trashed: true, From: now.Path, To: kept})
	})
	if err != nil {
		return call.Errorf(call.FileWriteError, "%v", errors.Join(err, ledger.SetTrashed(ctx, o.ID, usage.Trashing{})))
	}
	return nil
}

// Untrash undoes [Library.Trash]. If another file has taken the name, this one gets a new name beside it.
func (l *Library) Untrash(ctx context.Context, id int64) (path string, err error) {
	ledger, err := l.ledger(ctx)
	if err != nil {
		return "", err
	}
	o, err := ledger.Output(ctx, id)
	if err != nil {
		return "", call.LedgerError(err)
	}
	if path = o.Path; o.Trash.To != "" {
		if path, err = l.putBack(o.Trash); err != nil {
			return "", call.Errorf(call.FileWriteError, "%s cannot be put back: %v", o.Trash.From, err)
		}
	}
	return path, wrapLedger(ledger.SetTrashed(ctx, id, usage.Trashing{}))
}

func (l *Library) putBack(trashed usage.Trashing) (path string, err error) {
	kept, err := files.OpenFile(trashed.To)
	if err != nil {
		return "", err
	}
	defer kept.Close()
	path = trashed.From
	if _, err := os.Lstat(path); err == nil {
		if files.DigestAt(path) == files.DigestAt(trashed.To) {
			return path, nil
		}
		path = files.FreeName(path, "restored")
	}
	content := l.files.NewSpool()
	defer content.Discard()
	if _, err := io.Copy(content, kept.Data); err != nil {
		return "", files.Describe(err)
	}
	_, err = l.files.Save(content, path, files.Overwrite{})
	return path, err
}

func wrapLedger(err error) error {
	if err != nil {
		return call.LedgerError(err)
	}
	return nil
}
