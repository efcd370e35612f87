package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"unicode/utf8"
)

const (
	byteOrderMark = "\uFEFF"
	maxFileSize   = 64 << 20
)

// A format reads and edits one file syntax.
type format interface {
	Decode(text string) (map[string]any, error)
	Set(text string, path []string, value any) string
	Remove(text string, path []string) string
}

// document is the content of one of a client's files.
type document struct {
	client    Client
	bom, text string
	tree      map[string]any
}

// readFile returns a file's content, and whether there is such a file.
func readFile(path string) (content string, found bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, nil
	case err != nil:
		return "", false, err
	case !info.Mode().IsRegular():
		return "", false, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return "", false, fmt.Errorf("%s is larger than %d MB", path, maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil, err
}

// open reads one of the client's files. A missing file is an empty document.
func (c Client) open(path string) (doc document, found bool, err error) {
	content, found, err := readFile(path)
	if err != nil {
		return doc, false, err
	}
	if doc, err = c.parse(content); err != nil {
		return doc, true, fmt.Errorf("%s: %w", path, err)
	}
	return doc, found, nil
}

func (c Client) parse(content string) (document, error) {
	if !utf8.ValidString(content) {
		return document{}, errors.New("the text is not UTF-8")
	}
	text := strings.TrimPrefix(content, byteOrderMark)
	tree, err := c.format.Decode(text)
	if err != nil {
		return document{}, err
	}
	if _, ok := tree[c.servers].(map[string]any); !ok && tree[c.servers] != nil {
		return document{}, fmt.Errorf("%q must hold servers by name", c.servers)
	}
	return document{client: c, bom: content[:len(content)-len(text)], text: text, tree: tree}, nil
}

// readable returns content without a byte order mark that the client would reject.
func (c Client) readable(content string) string {
	if c.rejectsBOM {
		return strings.TrimPrefix(content, byteOrderMark)
	}
	return content
}

func (d document) content() string { return d.bom + d.text }

func (d document) servers() map[string]any {
	servers, _ := d.tree[d.client.servers].(map[string]any)
	return servers
}

func (d document) registered() bool {
	_, ok := d.servers()[serverName]
	return ok
}

// entry returns gemdeck's entry, or nil.
func (d document) entry() map[string]any {
	entry, _ := d.servers()[serverName].(map[string]any)
	return entry
}

// edited returns the document with a new text, once it has made sure that the
// text still parses and means the same outside gemdeck's entry.
func (d document) edited(text string) (document, error) {
	next, err := d.client.parse(d.client.readable(d.bom + text))
	if err != nil || next.foreign() != d.foreign() {
		return d, errors.New("its layout cannot be edited safely")
	}
	return next, nil
}

// foreign renders all that is not gemdeck's, for comparison. Unlike
// reflect.DeepEqual, text finds TOML's nan equal to itself.
func (d document) foreign() string {
	tree, servers := maps.Clone(d.tree), maps.Clone(d.servers())
	delete(tree, d.client.servers)
	delete(servers, serverName)
	return fmt.Sprint(tree, servers)
}
