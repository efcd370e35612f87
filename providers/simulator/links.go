package simulator

import (
	"cmp"
	"net/url"
	"strings"
	"time"
)

const linkedPages = 3

// resolveLinks finds out what the order's URIs stand for. It never fetches one.
func (s *Simulator) resolveLinks(o *order) *apiError {
	for i := range o.inputs {
		if in := &o.inputs[i]; in.URI != "" {
			if refusal := s.resolveLink(in, o.Backend); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

func (s *Simulator) resolveLink(in *input, backend string) *apiError {
	in.extent = extent{length: cmp.Or(s.options.LinkLength, time.Minute), pages: linkedPages}
	link, err := url.Parse(in.URI)
	if err != nil {
		return invalid("Invalid or unsupported file uri: %s", in.URI)
	}
	_, fileID, uploaded := strings.Cut(link.Path, "/v1beta/files/")
	switch {
	case backend == Vertex && in.MIME == "":
		return invalid("Unable to submit request because it has an empty mimeType parameter in fileData.")
	case uploaded && backend == Gemini:
		return s.resolveUpload(in, fileID)
	case link.Host == "youtu.be", strings.HasSuffix("."+link.Host, ".youtube.com"):
		in.MIME = cmp.Or(in.MIME, "video/*")
	case link.Scheme == "gs" && backend == Vertex, link.Scheme == "https" && !uploaded:
	default:
		return invalid("Invalid or unsupported file uri: %s", in.URI)
	}
	return nil
}

func (s *Simulator) resolveUpload(in *input, id string) *apiError {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.findFile(id)
	switch {
	case f == nil:
		return fileGone(id)
	case f.state != "ACTIVE":
		return failedPrecondition("The File " + id + " is not in an ACTIVE state and usage is not allowed.")
	}
	in.MIME, in.extent = cmp.Or(in.MIME, f.MIME), f.extent
	return nil
}
