package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/program"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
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
	// Kind is empty when no model reads the format, which Part.MIME then names.
	Kind providers.Modality
	// Part may be sent once [Medium.Ready] has returned.
	Part providers.Part
	// Info is zero for what the service fetches itself.
	media.Info
	// Pages is at least as many as a PDF has, or 0 if they cannot be counted.
	Pages int

	source    *files.Source   // nil likewise
	converted *program.Output // nil unless ffmpeg was needed
}

// Close releases the files behind the medium.
func (m *Medium) Close() {
	if m.source != nil {
		m.source.Close()
	}
	if m.converted != nil {
		m.converted.Close()
	}
}

// OpenMedium opens a source and judges it by its content. The caller closes it.
// YouTube links and gs:// addresses are left for the service to fetch.
func OpenMedium(ctx context.Context, scope files.Scope, source string) (*Medium, error) {
	address := strings.TrimSpace(source)
	if address == "" {
		return nil, call.Invalid("file is required")
	}
	if link, isYouTube, err := youTubeLink(address); isYouTube {
		return &Medium{Name: link, Kind: providers.Video, Part: providers.Part{URI: link, MIME: "video/mp4"}}, err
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
		return &Medium{Name: address, Kind: format.kind, Part: providers.Part{URI: address, MIME: format.mime}}, nil
	}

	src, err := scope.Open(ctx, source, MaxMediaBytes)
	if err != nil {
		return nil, Blame(ctx, err)
	}
	m := &Medium{Name: src.Name, source: src}
	m.examine(src.Data)
	return m, nil
}

func (m *Medium) examine(data *io.SectionReader) {
	m.Info = media.Examine(data)
	format := formatOf(m.MIME)
	m.Kind, m.Part.Data, m.Part.MIME = format.kind, data, cmp.Or(format.mime, m.MIME)
	switch {
	case m.Convertible() && m.IsSound():
		m.Kind = providers.Audio
	case m.Convertible():
		m.Kind = providers.Video
	case strings.HasPrefix(m.MIME, "image/"):
		m.Kind = providers.Image
	case m.Kind == "":
		if _, err := imaging.Probe(data); err == nil { // such as an SVG behind a long comment
			m.Kind = providers.Image
		}
	}
}

// Download lends the source, so that it is not fetched twice. It is nil for a local file or a link.
func (m *Medium) Download() *files.Source {
	if m.source == nil || m.source.Path != "" {
		return nil
	}
	return &files.Source{Name: m.source.Name, Data: m.source.Data}
}

func formatOf(mime string) mediaFormat {
	return findFormat(func(f mediaFormat) bool { return f.mime == mime || f.alias == mime })
}

// InCloudStorage reports whether an address is a gs:// one.
func InCloudStorage(address string) bool { return strings.HasPrefix(address, "gs://") }

// Ready makes the medium one of the kind wanted that the backend takes, without
// its location, or says why it cannot be. A video that is wanted for its sound
// stays a video where ffmpeg cannot get at it.
func (m *Medium) Ready(ctx context.Context, c *call.Call, wanted providers.Modality, backend providers.Backend) error {
	if err := m.checkKind(wanted); err != nil {
		return err
	}
	var err error
	switch {
	case m.source == nil:
	case m.Kind == providers.Document:
		if err = m.checkPDF(); err == nil {
			m.Pages = media.CountPages(m.Part.Data)
			m.Part.Data, err = media.WithoutLocation(m.Part.Data, m.Info)
		}
	default:
		err = m.readyRecording(ctx, c, wanted, backend)
	}
	if err != nil {
		return err
	}
	return m.checkBackend(backend)
}

func (m *Medium) checkKind(wanted providers.Modality) error {
	switch {
	case m.Kind == "":
		command := map[providers.Modality]string{providers.Audio: " (ffmpeg -i FILE out.m4a)", providers.Video: " (ffmpeg -i FILE out.mp4)"}[wanted]
		return call.Invalid("%s holds %s, which the models do not read; convert it to one of: %s%s", m.Name, m.Part.MIME, ExtensionsOf(wanted), command)
	case wanted == providers.Audio && m.Silent:
		return call.Invalid("%s is a video without sound; use analyze_video for it", m.Name)
	case m.Kind != wanted && (wanted != providers.Audio || m.Kind != providers.Video):
		return call.Invalid("%s holds %s; use analyze_%s for it", m.Name, m.Part.MIME, m.Kind)
	}
	return nil
}

func (m *Medium) checkPDF() error {
	switch size := m.Part.Data.Size(); {
	case size > MaxPDFBytes:
		return call.Invalid("%s is %s, and the models read PDFs of up to %s; split it", m.Name, humanize.Bytes(uint64(size)), humanize.Bytes(MaxPDFBytes))
	case media.NeedsPassword(m.Part.Data):
		return call.Invalid("%s is protected by a password, so no model can open it; make an unlocked copy: qpdf --password=PASSWORD --decrypt FILE unlocked.pdf", m.Name)
	}
	return nil
}

func (m *Medium) readyRecording(ctx context.Context, c *call.Call, wanted providers.Modality, backend providers.Backend) error {
	view, err := media.WithoutLocation(m.Part.Data, m.Info)
	convert := media.Convert
	switch {
	case err != nil && !errors.Is(err, media.ErrNeedsConverting):
		return call.Invalid("%s: %v", m.Name, err)
	case m.Kind != wanted && program.FFmpeg.Installed():
		convert = media.Soundtrack
	case err == nil && formatOf(m.MIME).kind != "" && backend.Descriptor().Reads(m.Part.MIME):
		m.Part.Data = view
		return nil
	}
	c.Progress("Converting the %s", m.Kind)
	if m.converted, err = convert(ctx, media.Recording{Data: m.Part.Data, Path: m.source.Path, Info: m.Info}); err != nil {
		return Blame(ctx, fmt.Errorf("%s holds %s, and has to be converted for backend %s: %w", m.Name, m.Part.MIME, backend, err))
	}
	m.examine(m.converted.Data)
	return nil
}

func (m *Medium) checkBackend(backend providers.Backend) error {
	var size int64
	if m.Part.Data != nil {
		size = m.Part.Data.Size()
	}
	switch can := backend.Descriptor(); {
	case InCloudStorage(m.Part.URI) && !can.ReadsCloudStorage:
		return call.Invalid("only backend %s reads gs:// addresses; use that, or a local copy of the file",
			providers.BackendChoices(func(d providers.Descriptor) bool { return d.ReadsCloudStorage }))
	case !can.ClipsVideo && (m.Part.Start > 0 || m.Part.End > 0):
		return call.Invalid("backend %s cannot clip a video; leave out start and end, or use backend %s",
			backend, providers.BackendChoices(func(d providers.Descriptor) bool { return d.ClipsVideo }))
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
