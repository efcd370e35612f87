package engine

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/openrouter"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	maxMediaBytes = 2_000_000_000
	maxPDFBytes   = 50_000_000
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

func extensionsOf(kind providers.Modality) string {
	var names []string
	for _, format := range mediaFormats() {
		if format.kind == kind {
			names = append(names, format.extensions[0])
		}
	}
	return strings.Join(names, ", ")
}

// medium is a sound, a video or a document on its way to a model.
type medium struct {
	name string
	// kind is empty when no model reads the format, which part.MIME then names.
	kind providers.Modality
	part providers.Part
	// length is that of the whole recording, or zero when it is unknown.
	length time.Duration
	close  func()
}

// openMedium opens a source and judges it by its content. The caller closes it.
// YouTube links and gs:// addresses are left for the service to fetch.
func openMedium(ctx context.Context, scope files.Scope, source string) (*medium, error) {
	address := strings.TrimSpace(source)
	if address == "" {
		return nil, invalid("file is required")
	}
	if link, isYouTube, err := youTubeLink(address); isYouTube {
		return &medium{name: link, kind: providers.Video, part: providers.Part{URI: link, MIME: "video/mp4"}, close: func() {}}, err
	}
	if inCloudStorage(address) {
		extension := strings.ToLower(strings.TrimPrefix(path.Ext(address), "."))
		format := findFormat(func(f mediaFormat) bool { return slices.Contains(f.extensions, extension) })
		if picture, ok := imaging.FormatOf("." + extension); ok {
			format = mediaFormat{kind: providers.Image, mime: picture.MIME()}
		}
		if format.kind == "" {
			return nil, invalid("%s must end in the extension of an image, sound, video or PDF format, since gemdeck cannot look inside it", address)
		}
		return &medium{name: address, kind: format.kind, part: providers.Part{URI: address, MIME: format.mime}, close: func() {}}, nil
	}

	src, err := scope.Open(ctx, source, maxMediaBytes)
	if err != nil {
		return nil, inputError(ctx, err)
	}
	found := files.Examine(src.Data)
	m := &medium{name: src.Name, part: providers.Part{Data: src.Data, MIME: found.MIME}, length: found.Length, close: src.Close}
	if format := findFormat(func(f mediaFormat) bool { return f.mime == found.MIME || f.alias == found.MIME }); format.kind != "" {
		m.kind, m.part.MIME = format.kind, format.mime
	} else if strings.HasPrefix(found.MIME, "image/") {
		m.kind = providers.Image
	}
	return m, nil
}

func inCloudStorage(address string) bool { return strings.HasPrefix(address, "gs://") }

// storedImage refers to a picture in Cloud Storage, which the service fetches as it is.
func (c *call) storedImage(ctx context.Context, address string) (providers.Part, error) {
	m, err := openMedium(ctx, c.scope, address)
	if err != nil {
		return providers.Part{}, err
	}
	return m.part, m.check(providers.Image, c.model.backend)
}

// check refuses a medium that is not of the kind wanted, or that the backend cannot take.
func (m *medium) check(wanted providers.Modality, backend providers.Backend) error {
	var size int64
	if m.part.Data != nil {
		size = m.part.Data.Size()
	}
	switch {
	case m.kind == "":
		return invalid("%s holds %s, which the models do not read; convert it to one of: %s", m.name, m.part.MIME, extensionsOf(wanted))
	case m.kind != wanted:
		return invalid("%s holds %s; use analyze_%s for it", m.name, m.part.MIME, m.kind)
	case m.kind == providers.Document && size > maxPDFBytes:
		return invalid("%s is %s, and the models read PDFs of up to %s; split it", m.name, humanize.Bytes(uint64(size)), humanize.Bytes(maxPDFBytes))
	case inCloudStorage(m.part.URI) && backend != providers.Vertex:
		return invalid("only backend vertex reads gs:// addresses; use that, or a local copy of the file")
	case backend == providers.OpenRouter && (m.part.Start > 0 || m.part.End > 0):
		return invalid("backend openrouter cannot clip a video; leave out start and end, or use backend gemini or vertex")
	case backend == providers.OpenRouter && !openrouter.Takes(m.part.MIME):
		return invalid("%s holds %s, which backend openrouter does not read; use backend gemini, or convert it to MP4 or MP3", m.name, m.part.MIME)
	case backend != providers.Gemini && size > maxInlineBytes:
		return invalid("%s is %s, and backend %s takes files of up to %s; use backend gemini, or backend vertex with a gs:// address",
			m.name, humanize.Bytes(uint64(size)), backend, humanize.Bytes(maxInlineBytes))
	case m.length > 0 && m.part.Start >= m.length:
		return invalid("start is past the end of %s, which lasts %v", m.name, m.length.Round(time.Second/10))
	}
	return nil
}
