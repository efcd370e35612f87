package input

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// The largest files that the models read.
const (
	MaxMediaBytes = 2_000_000_000
	MaxPDFBytes   = 50_000_000
)

// mediaFormat is a format that the models read.
type mediaFormat struct {
	kind providers.Modality
	// mime is the API's name for it, and alias another that its content may be given.
	mime, alias string
	extensions  []string
}

func mediaFormats() []mediaFormat {
	return []mediaFormat{
		{providers.Audio, "audio/mpeg", "", []string{"mp3"}},
		{providers.Audio, "audio/ogg", "", []string{"ogg", "opus"}},
		{providers.Audio, "audio/wav", "", []string{"wav"}},
		{providers.Audio, "audio/flac", "", []string{"flac"}},
		{providers.Audio, "audio/aiff", "", []string{"aiff", "aif"}},
		{providers.Audio, "audio/aac", "", []string{"aac"}},
		{providers.Audio, "audio/mp4", "audio/x-m4a", []string{"m4a"}},
		{providers.Audio, "audio/webm", "", []string{"weba"}},
		{providers.Video, "video/mp4", "video/x-m4v", []string{"mp4", "m4v"}},
		{providers.Video, "video/quicktime", "", []string{"mov"}},
		{providers.Video, "video/webm", "", []string{"webm"}},
		{providers.Video, "video/mpeg", "", []string{"mpeg", "mpg"}},
		{providers.Video, "video/avi", "video/x-msvideo", []string{"avi"}},
		{providers.Video, "video/wmv", "video/x-ms-asf", []string{"wmv"}},
		{providers.Video, "video/x-flv", "", []string{"flv"}},
		{providers.Video, "video/3gpp", "video/3gpp2", []string{"3gp"}},
		{providers.Document, "application/pdf", "", []string{"pdf"}},
	}
}

// findFormat returns the first format that matches, or the zero one.
func findFormat(matches func(mediaFormat) bool) mediaFormat {
	for _, format := range mediaFormats() {
		if matches(format) {
			return format
		}
	}
	return mediaFormat{}
}

// ExtensionsOf words the formats of one kind.
func ExtensionsOf(kind providers.Modality) string {
	var names []string
	for _, format := range mediaFormats() {
		if format.kind == kind {
			names = append(names, format.extensions[0])
		}
	}
	return strings.Join(names, ", ")
}

// Medium is a sound, a video or a document on its way to a model.
type Medium struct {
	Name string
	// Kind is empty when no model reads the format, which part.MIME then names.
	Kind providers.Modality
	Part providers.Part
	// Length is that of the whole recording, or zero when it is unknown.
	Length time.Duration
	Close  func()
}

// OpenMedium opens a source and judges it by its content. The caller closes it.
// YouTube links and gs:// addresses are left for the service to fetch.
func OpenMedium(ctx context.Context, scope files.Scope, source string) (*Medium, error) {
	address := strings.TrimSpace(source)
	if address == "" {
		return nil, call.Invalid("file is required")
	}
	if link, isYouTube, err := youTubeLink(address); isYouTube {
		return &Medium{Name: link, Kind: providers.Video, Part: providers.Part{URI: link, MIME: "video/mp4"}, Close: func() {}}, err
	}
	if InCloudStorage(address) {
		extension := strings.ToLower(strings.TrimPrefix(path.Ext(address), "."))
		format := findFormat(func(f mediaFormat) bool { return slices.Contains(f.extensions, extension) })
		if picture, ok := imaging.FormatOf("." + extension); ok {
			format = mediaFormat{kind: providers.Image, mime: picture.MIME()}
		}
		if format.kind == "" {
			return nil, call.Invalid("%s must end in the extension of an image, sound, video or PDF format, since gemdeck cannot look inside it", address)
		}
		return &Medium{Name: address, Kind: format.kind, Part: providers.Part{URI: address, MIME: format.mime}, Close: func() {}}, nil
	}

	src, err := scope.Open(ctx, source, MaxMediaBytes)
	if err != nil {
		return nil, Blame(ctx, err)
	}
	found := files.Examine(src.Data)
	m := &Medium{Name: src.Name, Part: providers.Part{Data: src.Data, MIME: found.MIME}, Length: found.Length, Close: src.Close}
	if format := findFormat(func(f mediaFormat) bool { return f.mime == found.MIME || f.alias == found.MIME }); format.kind != "" {
		m.Kind, m.Part.MIME = format.kind, format.mime
	} else if strings.HasPrefix(found.MIME, "image/") {
		m.Kind = providers.Image
	}
	return m, nil
}

// InCloudStorage reports whether an address is a gs:// one.
func InCloudStorage(address string) bool { return strings.HasPrefix(address, "gs://") }

// Check refuses a medium that is not of the kind wanted, or that the backend cannot take.
func (m *Medium) Check(wanted providers.Modality, backend providers.Backend) error {
	var size int64
	if m.Part.Data != nil {
		size = m.Part.Data.Size()
	}
	switch can := backend.Descriptor(); {
	case m.Kind == "":
		return call.Invalid("%s holds %s, which the models do not read; convert it to one of: %s", m.Name, m.Part.MIME, ExtensionsOf(wanted))
	case m.Kind != wanted:
		return call.Invalid("%s holds %s; use analyze_%s for it", m.Name, m.Part.MIME, m.Kind)
	case m.Kind == providers.Document && size > MaxPDFBytes:
		return call.Invalid("%s is %s, and the models read PDFs of up to %s; split it", m.Name, humanize.Bytes(uint64(size)), humanize.Bytes(MaxPDFBytes))
	case InCloudStorage(m.Part.URI) && !can.ReadsCloudStorage:
		return call.Invalid("only backend %s reads gs:// addresses; use that, or a local copy of the file",
			providers.BackendChoices(func(d providers.Descriptor) bool { return d.ReadsCloudStorage }))
	case !can.ClipsVideo && (m.Part.Start > 0 || m.Part.End > 0):
		return call.Invalid("backend %s cannot clip a video; leave out start and end, or use backend %s",
			backend, providers.BackendChoices(func(d providers.Descriptor) bool { return d.ClipsVideo }))
	case !can.Reads(m.Part.MIME):
		return call.Invalid("%s holds %s, which backend %s does not read; use backend gemini, or convert it to MP4 or MP3", m.Name, m.Part.MIME, backend)
	case !can.TakesUploads && size > MaxInlineBytes:
		return call.Invalid("%s is %s, and backend %s takes files of up to %s; use backend gemini, or backend vertex with a gs:// address",
			m.Name, humanize.Bytes(uint64(size)), backend, humanize.Bytes(MaxInlineBytes))
	case m.Length > 0 && m.Part.Start >= m.Length:
		return call.Invalid("start is past the end of %s, which lasts %v", m.Name, m.Length.Round(time.Second/10))
	}
	return nil
}

// Span is the most that the part asked about can last, or zero when that is unknown.
func (m *Medium) Span() time.Duration {
	end := cmp.Or(m.Part.End, m.Length)
	if m.Length > 0 {
		end = min(end, m.Length)
	}
	return max(0, end-m.Part.Start)
}
