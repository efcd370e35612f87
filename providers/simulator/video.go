package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Video is a remote operation that makes one.
type Video struct {
	Name       string // the interaction's id, or the operation's name
	Call       int    // the number of the call that started it
	Seconds    int
	Resolution string
	Content    []byte // nil when it is blocked or fails

	Polls, Downloads int
	Cancelled        bool
}

type operation struct {
	Video
	fileID    string
	behaviour Behaviour
	// running and finished are the replies to a poll.
	running, finished object
	forgotten         bool
}

// Videos returns every video operation started so far.
func (s *Simulator) Videos() []Video {
	s.mu.Lock()
	defer s.mu.Unlock()
	var videos []Video
	for _, op := range s.operations {
		videos = append(videos, op.Video)
	}
	return videos
}

// ExpireVideos makes the service forget every video operation so far.
func (s *Simulator) ExpireVideos() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, op := range s.operations {
		op.forgotten = true
	}
}

// checkVideo refuses what neither video API takes.
func (o *order) checkVideo() *apiError {
	m := o.model
	switch {
	case o.Prompt == "" && len(o.inputs) == 0:
		return invalid("The request must have a prompt or an image.")
	case !slices.Contains(m.seconds, o.seconds):
		return invalid("Unsupported video duration %d seconds, supported durations are %v.", o.seconds, m.seconds)
	case strings.Contains(o.Prompt, "<LAST_FRAME>") && m.kind == omniModel && (o.seconds > 10 || !strings.Contains(o.Prompt, "<FIRST_FRAME>")):
		return invalid("A last frame needs a first frame, and a duration of at most 10 seconds.")
	case m.sizes[o.resolution] == 0:
		return invalid("Resolution %s is not supported for this model.", o.resolution)
	case !slices.Contains([]string{"", "16:9", "9:16"}, o.AspectRatio):
		return invalid("Aspect ratio %s is not supported for this model.", o.AspectRatio)
	case len(o.inputs) > m.maxImages:
		return invalid("Too many input images: this model takes at most %d.", m.maxImages)
	}
	for _, in := range o.inputs {
		if e := in.check(o); e != nil {
			return e
		}
	}
	return nil
}

// makeVideo makes the video. The caller words the operation's replies, then calls addOperation.
func (s *Simulator) makeVideo(o order, b Behaviour) *operation {
	op := &operation{Video: Video{Call: o.Number, Seconds: o.seconds, Resolution: o.resolution}, behaviour: b}
	s.mu.Lock()
	op.fileID = s.newID()
	s.mu.Unlock()
	if !b.blocks() && b.Fault != VideoFailed {
		o.AspectRatio, o.ImageSize = cmp.Or(o.AspectRatio, "16:9"), ""
		still := o.pictureSpec(o.Number, s.options.SmallPictures)
		op.Content = stillMP4(s.gallery.picture(still), still.width, still.height, o.seconds)
	}
	return op
}

func (s *Simulator) addOperation(op *operation) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.operations = append(s.operations, op)
	return op.running
}

// updateOperation changes an operation under the lock and returns a copy, or false if none matches.
func (s *Simulator) updateOperation(name string, change func(*operation)) (operation, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, op := range s.operations {
		if !op.forgotten && (op.Name == name || op.fileID == name) {
			change(op)
			return *op, true
		}
	}
	return operation{}, false
}

func (s *Simulator) poll(w http.ResponseWriter, r *http.Request, name string, errorBody func(*apiError) object) {
	op, ok := s.updateOperation(name, func(op *operation) { op.Polls++ })
	fault := nth(op.behaviour.PollFaults, op.Polls)
	failure := Behaviour{Fault: fault}.failure(Call{}, s.options.Key)
	if !ok {
		failure = notFound("Requested entity was not found.")
	}
	switch {
	case failure != nil:
		writeJSON(w, failure.code, errorBody(failure))
	case op.Cancelled || isOpen(op.behaviour.Until):
		deliver(w, r, http.StatusOK, encode(op.finished), fault)
	default:
		deliver(w, r, http.StatusOK, encode(op.running), fault)
	}
}

func (s *Simulator) download(w http.ResponseWriter, r *http.Request, id string) {
	op, ok := s.updateOperation(id, func(op *operation) { op.Downloads++ })
	switch {
	case !ok, op.Content == nil, op.Cancelled, !isOpen(op.behaviour.Until), !isOpen(op.behaviour.FileUntil):
		refuse(w, fileGone(id))
	case r.FormValue("alt") != "media":
		refuse(w, invalid("A download needs alt=media."))
	default:
		w.Header().Set("Content-Type", "video/mp4")
		s.deliverOrFail(w, r, op.Content, nth(op.behaviour.DownloadFaults, op.Downloads))
	}
}

// describe is the video's entry in the Files API.
func (op *operation) describe() object {
	file := object{"name": "files/" + op.fileID, "mimeType": "video/mp4", "source": "GENERATED", "state": "PROCESSING"}
	if isOpen(op.behaviour.FileUntil) {
		file["state"] = "ACTIVE"
	}
	return file
}

// nth counts from 1.
func nth(faults []Fault, n int) Fault {
	if n < 1 || n > len(faults) {
		return ""
	}
	return faults[n-1]
}
