package speech

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// A Recording is one sound file in the making. The parts of a long one are kept
// on disk as they come, so that after any failure a repeat pays only for the rest.
type Recording struct {
	call   *call.Call
	out    output.Writer
	store  *files.Store
	to     output.Destination
	format Format
	parts  []*Part
}

// A Part is one request, and its sound once that has come.
type Part struct {
	Request providers.Request
	// name is what it is kept under, and is empty for a part that is the whole.
	name   string
	wav    *io.SectionReader
	cutOff bool
	close  func()
}

// Plan checks that the file can be written. The caller closes the recording.
func Plan(ctx context.Context, c *call.Call, out output.Writer, store *files.Store, path string, overwrite *bool) (*Recording, error) {
	to, err := out.PlanFile(path, "."+string(WAV), overwrite)
	if err != nil {
		return nil, err
	}
	format, err := FormatOf(ctx, to.Path(0, "."+string(WAV)))
	return &Recording{call: c, out: out, store: store, to: to, format: format}, err
}

// Close releases the parts.
func (r *Recording) Close() {
	for _, part := range r.parts {
		part.close()
	}
}

// Divide makes parts of the script, and returns those that an earlier call has not left.
func (r *Recording) Divide(script Script, model *models.Model) (missing []*Part, err error) {
	requests, err := script.Requests(model.Facts())
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		r.parts = append(r.parts, &Part{Request: request, close: func() {}})
	}
	if len(r.parts) == 1 {
		return r.parts, nil
	}
	key, err := r.store.RequestKey()
	if err != nil {
		return nil, call.Errorf(call.FileWriteError, "the parts of a long speech cannot be kept: %v", err)
	}
	for i, part := range r.parts {
		digest := hmac.New(sha256.New, key)
		fmt.Fprintf(digest, "%q %q %d %#v", r.call.Caller.Project, model.ID, i, part.Request)
		part.name = fmt.Sprintf("%.16x.wav", digest.Sum(nil))
		if kept, ok := r.store.OpenPart(part.name); ok {
			part.wav, part.close = kept.Data, kept.Close
		} else {
			missing = append(missing, part)
		}
	}
	if had := len(r.parts) - len(missing); had > 0 {
		r.call.Warn("%d of the %d parts were left by an earlier call, and are not paid for again", had, len(r.parts))
	}
	return missing, nil
}

// Take gives a part the sound of a reply, whose media are in spools. What it cannot use is rescued.
func (r *Recording) Take(ctx context.Context, part *Part, reply providers.Reply, spools []*files.Spool, paidBy *output.Payer) error {
	pieces := make([]Piece, len(reply.Media))
	for i, medium := range reply.Media {
		pieces[i] = Piece{medium.MIME, spools[medium.Slot].Data()}
	}
	joined := r.out.NewSpool()
	part.close = joined.Discard
	err := Join(joined, pieces)
	if err == nil && reply.Finish != providers.Stopped {
		if part.cutOff = true; part.name != "" { // it would leave a gap
			err = fmt.Errorf("the model was cut off within a part (%.200s); a brisker style fits more", reply.Reason)
		}
	}
	if err != nil {
		return r.out.RescueParts(ctx, spools, paidBy, err)
	}
	if part.wav = joined.Data(); part.name != "" {
		if err := r.store.KeepPart(part.name, joined.Data()); err != nil {
			r.call.Warn("a part could not be kept for a repeat: %v", err)
		}
	}
	return nil
}

// Save joins the parts into the file. If some are missing, it returns their failure with what to do about it.
func (r *Recording) Save(ctx context.Context, failure error, paidBy *output.Payer) (*output.RecordingResult, error) {
	spoken := slices.DeleteFunc(slices.Clone(r.parts), func(part *Part) bool { return part.wav == nil })
	if failure != nil && len(spoken) > 0 {
		explained := *call.AsError(failure)
		explained.Message += fmt.Sprintf(". %d of the %d parts are spoken and kept: the same call again pays only for the rest", len(spoken), len(r.parts))
		return nil, &explained
	} else if failure != nil {
		return nil, failure
	}
	pieces, names := make([]Piece, len(spoken)), make([]string, len(spoken))
	for i, part := range spoken {
		pieces[i], names[i] = Piece{Data: part.wav}, part.name
	}
	content, file := r.out.NewSpool(), output.File{Path: r.to.Path(0, "."+string(WAV)), Format: string(r.format)}
	defer content.Discard()
	if err := Join(content, pieces); err != nil {
		return nil, call.Errorf(call.APIError, "%v; its parts are kept in gemdeck's home", err)
	}
	length := output.DescribeRecording(content, file).DurationSeconds
	if r.format != WAV {
		encoded := r.out.NewSpool()
		defer encoded.Discard()
		if err := r.format.Encode(ctx, encoded, content.Data()); err != nil {
			return nil, r.out.Rescue(ctx, content, output.File{Path: r.to.Stem + ".wav", Format: string(WAV)}, paidBy, err)
		}
		content = encoded
	}
	file, err := r.out.Save(ctx, content, file, r.to.Overwrite, paidBy)
	if err != nil {
		return nil, err
	}
	result := &output.RecordingResult{File: &file, DurationSeconds: length, Truncated: spoken[0].cutOff}
	if result.Truncated {
		r.call.Warn("the speech is cut off; speak the rest in another call")
	}
	if len(names) > 1 {
		r.Close() // Windows deletes no open file
		r.store.DropParts(names)
	}
	return result, nil
}
