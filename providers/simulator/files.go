package simulator

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxFileBytes     = 2 << 30
	chunkGranularity = 256 << 10
	fileLifetime     = 48 * time.Hour
)

// Upload is a file that reached the Files API whole. Its content is not kept.
type Upload struct {
	Name, URI, MIME string
	Size            int64
	SHA256          [sha256.Size]byte
	Polls           int // how often its state was asked for
	Expired         bool
}

// Processing says what becomes of an upload. With the zero value it is
// PROCESSING when it arrives and ACTIVE when first asked about.
type Processing struct {
	// Until, when not nil, keeps it PROCESSING until the channel is closed.
	Until <-chan struct{}
	// Problem, when set, makes it end as FAILED.
	Problem string
}

type storedFile struct {
	Upload
	extent
	content    []byte // of JSON Lines
	processing Processing
	state      string
	expires    time.Time
}

// A transfer is an upload under way. It keeps the two ends of the file, where
// containers state their length.
type transfer struct {
	sync.Mutex
	mime       string
	size       int64
	digest     hash.Hash
	head, tail []byte
	content    []byte
}

func (t *transfer) Write(p []byte) (int, error) {
	const kept = 1 << 20
	t.size += int64(len(p))
	if strings.HasSuffix(t.mime, "jsonl") {
		t.content = append(t.content, p...)
	}
	room := min(len(p), kept-len(t.head))
	t.head, t.tail = append(t.head, p[:room]...), append(t.tail, p[room:]...)
	if len(t.tail) > 2*kept {
		t.tail = slices.Delete(t.tail, 0, len(t.tail)-kept)
	}
	return t.digest.Write(p)
}

// Uploads returns every finished upload so far.
func (s *Simulator) Uploads() []Upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	var uploads []Upload
	for _, f := range s.files {
		uploads = append(uploads, f.Upload)
	}
	return uploads
}

// ExpireUploads ends the life of every upload so far, whatever time it was promised.
func (s *Simulator) ExpireUploads() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.files {
		f.Expired = true
	}
}

// ProcessUploads sets what becomes of uploads from now on.
func (s *Simulator) ProcessUploads(p Processing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processing = p
}

func (s *Simulator) routeFiles(version string) {
	s.routes.HandleFunc("POST /upload"+version+"/files", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("upload_id") { // the address is its own permission
			s.receiveChunk(w, r)
		} else {
			s.keyed(s.startUpload)(w, r)
		}
	})
	s.routes.HandleFunc("GET "+version+"/files/{id}", s.keyed(func(w http.ResponseWriter, r *http.Request) {
		if id, ok := strings.CutSuffix(r.PathValue("id"), ":download"); ok {
			if !s.downloadResults(w, r, id) {
				s.download(w, r, id)
			}
		} else if op, ok := s.updateOperation(id, func(*operation) {}); ok {
			writeJSON(w, http.StatusOK, op.describe())
		} else {
			s.withFile(w, r, (*storedFile).poll)
		}
	}))
	s.routes.HandleFunc("DELETE "+version+"/files/{id}", s.keyed(func(w http.ResponseWriter, r *http.Request) {
		s.withFile(w, r, func(f *storedFile) object {
			f.Expired = true
			return object{}
		})
	}))
}

func (s *Simulator) startUpload(w http.ResponseWriter, r *http.Request) {
	var request struct {
		File struct{ Name, DisplayName, MimeType, SizeBytes string }
	}
	_, refusal := readJSON(r, &request)
	if r.Header.Get("X-Goog-Upload-Protocol") != "resumable" || r.Header.Get("X-Goog-Upload-Command") != "start" {
		refusal = invalid("An upload must start with the resumable protocol.")
	}
	if refusal != nil {
		refuse(w, refusal)
		return
	}
	s.mu.Lock()
	id := s.newID()
	s.transfers[id] = &transfer{mime: cmp.Or(request.File.MimeType, r.Header.Get("X-Goog-Upload-Header-Content-Type")), digest: sha256.New()}
	s.mu.Unlock()
	w.Header().Set("X-Goog-Upload-Url", origin(r)+r.URL.Path+"?upload_protocol=resumable&upload_id="+id)
	w.Header().Set("X-Goog-Upload-Status", "active")
}

func (s *Simulator) receiveChunk(w http.ResponseWriter, r *http.Request) {
	id := r.URL.Query().Get("upload_id")
	last := strings.Contains(r.Header.Get("X-Goog-Upload-Command"), "finalize")
	s.mu.Lock()
	t := s.transfers[id]
	s.mu.Unlock()
	refusal := notFound("The upload has ended or never began.")
	if t != nil {
		refusal = t.receive(r, last)
	}
	if refusal == nil && !last {
		w.Header().Set("X-Goog-Upload-Status", "active")
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.transfers, id)
	w.Header().Set("X-Goog-Upload-Status", "final")
	if refusal != nil {
		refuse(w, refusal)
		return
	}
	f := &storedFile{
		Upload: Upload{Name: "files/" + id, URI: origin(r) + "/v1beta/files/" + id, MIME: t.mime, Size: t.size, SHA256: [sha256.Size]byte(t.digest.Sum(nil))},
		extent: measure(t.mime, append(t.head, t.tail...), t.size),

		content: t.content, processing: s.processing, state: "PROCESSING", expires: s.options.Now().Add(fileLifetime),
	}
	s.files = append(s.files, f)
	writeJSON(w, http.StatusOK, object{"file": f.describe()})
}

func (t *transfer) receive(r *http.Request, last bool) *apiError {
	t.Lock()
	defer t.Unlock()
	if offset := r.Header.Get("X-Goog-Upload-Offset"); offset != strconv.FormatInt(t.size, 10) {
		return invalid("The upload is at offset %d, not %s.", t.size, offset)
	}
	_, err := io.Copy(t, r.Body)
	switch {
	case err != nil:
		return invalid("The chunk was cut short.")
	case t.size > maxFileBytes:
		return invalid("The file exceeds the limit of %d bytes.", int64(maxFileBytes))
	case !last && t.size%chunkGranularity != 0:
		return invalid("Every chunk but the last must be a multiple of %d bytes.", chunkGranularity)
	case t.size == 0:
		return invalid("The file is empty.")
	}
	return nil
}

// withFile replies with what act makes of the file that the URL names.
func (s *Simulator) withFile(w http.ResponseWriter, r *http.Request, act func(*storedFile) object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.findFile(r.PathValue("id")); f != nil {
		writeJSON(w, http.StatusOK, act(f))
	} else {
		refuse(w, fileGone(r.PathValue("id")))
	}
}

// findFile needs the lock.
func (s *Simulator) findFile(id string) *storedFile {
	for _, f := range s.files {
		if f.Name == "files/"+id && !f.Expired {
			return f
		}
	}
	return nil
}

func (f *storedFile) poll() object {
	f.Polls++
	switch {
	case !isOpen(f.processing.Until):
	case f.processing.Problem != "":
		f.state = "FAILED"
	default:
		f.state = "ACTIVE"
	}
	return f.describe()
}

func (f *storedFile) describe() object {
	file := object{
		"name": f.Name, "uri": f.URI, "mimeType": f.MIME, "sizeBytes": strconv.FormatInt(f.Size, 10),
		"state": f.state, "source": "UPLOADED", "expirationTime": f.expires.UTC(),
	}
	if f.state == "FAILED" {
		file["error"] = object{"code": 3, "message": f.processing.Problem}
	}
	if f.state == "ACTIVE" && strings.HasPrefix(f.MIME, "video/") {
		file["videoMetadata"] = object{"videoDuration": fmt.Sprintf("%.0fs", f.length.Seconds())}
	}
	return file
}

// newID needs the lock.
func (s *Simulator) newID() string {
	s.lastID++
	return fmt.Sprintf("sim%09d", s.lastID)
}

func origin(r *http.Request) string { return "http://" + r.Host }

// isOpen reports whether a gate is absent or open.
func isOpen(gate <-chan struct{}) bool {
	select {
	case <-gate:
		return true
	default:
		return gate == nil
	}
}
