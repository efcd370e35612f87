package tools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// fieldFor returns the argument that a name stands for, trying the surer readings first.
func fieldFor(key string, params []param) (param, bool) {
	for _, matches := range []func(param) bool{
		func(p param) bool { return foldName(p.name) == foldName(key) },
		func(p param) bool { return p.isNamed(key, foldName) },
		func(p param) bool { return p.item != nil && p.item.kind == kindPath && p.isNamed(key, pathStem) },
		func(p param) bool { return p.kind == kindPath && p.isNamed(key, pathStem) },
	} {
		if i := slices.IndexFunc(params, matches); i >= 0 {
			return params[i], true
		}
	}
	return param{}, false
}

func (p param) isNamed(key string, fold func(string) string) bool {
	key = fold(key)
	return fold(p.name) == key || slices.ContainsFunc(p.aliases, func(alias string) bool { return fold(alias) == key })
}

// foldName makes output_path, outputPath and output-path equal, and so colour and color.
func foldName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name[:min(len(name), 100)]))
	return strings.ReplaceAll(strings.ReplaceAll(name, "colour", "color"), "centre", "center")
}

// pathStem makes image, images, image_path, image_files and image_url equal.
func pathStem(name string) string {
	name = strings.TrimSuffix(foldName(name), "s")
	for _, suffix := range []string{"path", "filename", "file", "url", "uri"} {
		if stem := strings.TrimSuffix(name, suffix); stem != "" {
			name = stem
		}
	}
	return strings.TrimSuffix(name, "s")
}

// placesFor returns where within objects a name would be understood, as "operations.resize.width".
func placesFor(key string, params []param) (places []string) {
	for _, p := range params {
		if field, ok := fieldFor(key, p.fields); ok {
			places = append(places, p.name+"."+field.name)
			continue
		}
		for _, place := range placesFor(key, p.fields) {
			places = append(places, p.name+"."+place)
		}
	}
	return places
}

// resembles reports whether a name is a slip of the finger away from p's, or one word of it.
// A longer name that holds p's, as negative_prompt does, means something else.
func (p param) resembles(key string) bool {
	name, key := foldName(p.name), foldName(key)
	if slices.Contains(strings.Split(p.name, "_"), key) {
		return true
	}
	switch levenshtein.ComputeDistance(name, key) {
	case 1:
		return len(key) > 3
	case 2: // two letters changed places
		a, b := []byte(name), []byte(key)
		slices.Sort(a)
		slices.Sort(b)
		return slices.Equal(a, b)
	}
	return false
}

// noteUnknown says where an argument belongs or what it resembles, and failing that lists the known ones.
func (n *normaliser) noteUnknown(prefix, key string, known []param) {
	meant := placesFor(key, known)
	for _, p := range known {
		if p.resembles(key) {
			meant = append(meant, p.name)
		}
	}
	for i, name := range meant {
		meant[i] = strconv.Quote(prefix + name)
	}
	unknown, list := fmt.Sprintf("unknown argument %.80q", prefix+key), "; the known ones are "+namesOf(known)
	switch {
	case meant != nil:
		n.notef("%s; did you mean %s?", unknown, strings.Join(meant, " or "))
	case slices.ContainsFunc(n.problems, func(problem string) bool { return strings.HasSuffix(problem, list) }):
		n.notef("%s", unknown)
	default:
		n.notef("%s%s", unknown, list)
	}
}

func namesOf(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return strings.Join(names, ", ")
}
