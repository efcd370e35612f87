package edit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

// An atlas is TexturePacker's "JSON (Hash)", which Phaser, PixiJS and most other engines load.
type atlas struct {
	// Frames is an object of atlasFrame by name, in the sheet's order, which a map would lose.
	Frames json.RawMessage `json:"frames"`
	Meta   atlasMeta       `json:"meta"`
}

type atlasMeta struct {
	App    string    `json:"app"`
	Image  string    `json:"image"`
	Format string    `json:"format"`
	Size   atlasSize `json:"size"`
	Scale  string    `json:"scale"`
}

type atlasFrame struct {
	Frame            atlasRect `json:"frame"`
	Rotated          bool      `json:"rotated"`
	Trimmed          bool      `json:"trimmed"`
	SpriteSourceSize atlasRect `json:"spriteSourceSize"`
	SourceSize       atlasSize `json:"sourceSize"`
}

type atlasRect struct {
	X int `json:"x"`
	Y int `json:"y"`
	atlasSize
}

type atlasSize struct {
	W int `json:"w"`
	H int `json:"h"`
}

const (
	atlasApp      = "gemdeck"
	maxAtlasBytes = 4 << 20
)

func isOwnAtlas(old *files.Source) bool {
	var read atlas
	return json.NewDecoder(io.NewSectionReader(old.Data, 0, maxAtlasBytes)).Decode(&read) == nil && read.Meta.App == atlasApp
}

func (e Editor) planAtlas(req CombineImagesRequest) (to output.Destination, err error) {
	if req.AtlasPath == "" {
		return to, nil
	}
	to, err = e.out.Owning(isOwnAtlas).PlanFile(req.AtlasPath, ".json", req.Overwrite)
	if path := to.Path(0, ".json"); err == nil && (!strings.EqualFold(filepath.Ext(path), ".json") || strings.HasPrefix(filepath.Base(path), ".")) {
		return to, call.Invalid("atlas_path must end in .json, and not name a hidden file")
	} else if err != nil {
		return to, call.Errorf(call.AsError(err).Code, "%s", strings.ReplaceAll(err.Error(), "output_path", "atlas_path"))
	}
	return to, nil
}

func (e Editor) saveAtlas(ctx context.Context, to output.Destination, sheet output.File, frames []Frame) (path string, err error) {
	path = to.Path(0, ".json")
	image, err := filepath.Rel(filepath.Dir(path), sheet.Path)
	if err != nil { // on another drive
		image = sheet.Path
	}
	entries := make([]any, len(frames))
	for i, name := range frameNames(frames) {
		size := atlasSize{frames[i].Width, frames[i].Height}
		entries[i] = map[string]atlasFrame{name: {Frame: atlasRect{frames[i].Left, frames[i].Top, size}, SpriteSourceSize: atlasRect{0, 0, size}, SourceSize: size}}
	}
	content := e.out.NewSpool()
	defer content.Discard()
	encoder := json.NewEncoder(content)
	encoder.SetIndent("", "  ")
	meta := atlasMeta{App: atlasApp, Image: filepath.ToSlash(image), Format: "RGBA8888", Size: atlasSize{sheet.Width, sheet.Height}, Scale: "1"}
	if err := encoder.Encode(atlas{call.MergeJSON(entries...), meta}); err != nil {
		return "", err
	}
	_, err = e.out.Owning(isOwnAtlas).Save(ctx, content, output.File{Path: path, Format: "json"}, to.Overwrite, nil)
	return path, err
}

// frameNames gives each frame a name of its own: its path within the folder that holds them all.
func frameNames(frames []Frame) []string {
	names := make([]string, len(frames))
	for i, frame := range frames {
		names[i] = frame.Source
	}
	root, taken := commonFolder(names), map[string]bool{}
	for i, source := range names {
		name := fmt.Sprintf("frame-%d", i+1)
		if within, err := filepath.Rel(root, source); err == nil && filepath.IsAbs(source) {
			name = filepath.ToSlash(within)
		}
		names[i] = name
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s#%d", name, n)
		}
		taken[names[i]] = true
	}
	return names
}
