package config

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/gemdeck/gemdeck/usage"
)

// Names of the settings that other packages read or write one at a time.
const (
	KeyBudget         = "daily_budget_usd"
	KeyPaused         = "paused"
	KeyAllowedRoots   = "allowed_roots"
	KeyBackend        = "backend"
	KeyVertexProject  = "vertex.project"
	KeyVertexLocation = "vertex.location"
	KeyVertexFile     = "vertex.credentials_file"
)

// Off is the budget of an owner who has chosen to have no limit.
const Off = "off"

// DefaultLocation is the Vertex AI location when none is set.
const DefaultLocation = "global"

// A key is one setting.
type key struct {
	name      string
	help      string
	variables []string // strongest first
	fallback  string
	dotenv    dotenvRule
	secret    bool // never listed, and never in config.toml
	shared    bool // other programs use its variable too, so a value we cannot use is theirs
	kind
}

// dotenvRule says when a .env file may give a key's value.
type dotenvRule int

const (
	never dotenvRule = iota
	lastResort
	ifLower     // every source counts, and the lowest value wins
	ifLoggedOut // only when the user has configured no credential
)

// A kind is how a key's text becomes a value, and where that value goes.
type kind struct {
	parse  func(text string, from Source) (any, error)
	assign func(r *resolved, value any, from Source)
}

func field[T any](parse func(string) (T, error), assign func(*resolved, T)) kind {
	return kind{
		parse:  func(text string, _ Source) (any, error) { return parse(text) },
		assign: func(r *resolved, value any, _ Source) { assign(r, value.(T)) },
	}
}

// unassigned is a value that is only read back by name, as a credential's parts are.
func unassigned(parse func(string) (string, error)) kind {
	return field(parse, func(*resolved, string) {})
}

func (s *Store) path(assign func(*resolved, string)) kind {
	k := field(nil, assign)
	k.parse = func(text string, from Source) (any, error) { return s.parsePath(text, from) }
	return k
}

func assignBudget(r *resolved, value any, _ Source) {
	if limit, limited := value.(usage.Money); limited {
		r.Limit = new(int64(limit))
	}
}

func model(task, help string, variables ...string) key {
	k := field(parseModel, nil)
	k.assign = func(r *resolved, id any, from Source) { r.Models[task] = Model{id.(string), from} }
	return key{name: "models." + task, help: help, variables: variables, dotenv: lastResort, kind: k}
}

func (s *Store) table() []key {
	return []key{
		{name: KeyBudget, help: "Most to spend in a day, in USD; 0 blocks all spending, and off sets no limit",
			variables: []string{"DAILY_BUDGET_USD"}, dotenv: ifLower,
			kind: kind{parseBudget, assignBudget}},
		{name: KeyPaused, help: "Refuse every paid call", fallback: "false",
			kind: field(parseBool, func(r *resolved, on bool) { r.Paused = on })},
		{name: "timezone", help: "Where the budget's day starts, such as Europe/Berlin", fallback: "UTC",
			kind: field(parseZone, func(r *resolved, name string) { r.Zone, _ = time.LoadLocation(name) })},
		{name: KeyBackend, help: "gemini, vertex or openrouter; by default the first with a credential",
			variables: []string{"GEMDECK_BACKEND", "GEMINI_PROVIDER", "MULTIMODAL_GOOGLE_BACKEND"}, dotenv: ifLoggedOut,
			kind: field(ParseBackend, func(r *resolved, name string) { r.Backend = name })},

		model("text", "Default model for text", "GEMINI_MODEL"),
		model("analyze", "Default model for analysing media", "GEMINI_MODEL"),
		model("image", "Default model for images", "IMAGEN_MODEL_ID"),
		model("speech", "Default model for speech"),
		model("video", "Default model for video"),

		{name: "output_dir", help: "Folder for files made without a path",
			variables: []string{"GEMDECK_OUTPUT_DIR", "MULTIMODAL_MCP_OUTPUT_DIR"}, fallback: filepath.Join(s.home, "outputs"),
			kind: s.path(func(r *resolved, dir string) { r.OutputDir = dir })},
		{name: KeyAllowedRoots, help: "Folders that every path must be inside",
			kind: kind{s.parsePaths, func(r *resolved, dirs any, _ Source) { r.AllowedRoots = dirs.([]string) }}},
		{name: "allow_private_urls", help: "Fetch media from loopback and private addresses",
			variables: []string{"GEMDECK_ALLOW_PRIVATE_URLS"}, fallback: "false",
			kind: field(parseBool, func(r *resolved, on bool) { r.AllowPrivateURLs = on })},
		{name: "no_usage_log", help: "Record only the times and costs that a budget needs",
			variables: []string{"GEMDECK_NO_USAGE_LOG", "MULTIMODAL_MCP_NO_USAGE_LOG"}, fallback: "false",
			kind: field(parseBool, func(r *resolved, on bool) { r.NoUsageLog = on })},
		{name: "max_long_edge", help: "Shrink images to this many pixels for analysis; 0 keeps their size",
			variables: []string{"VISION_MAX_LONG_EDGE"}, fallback: "2048",
			kind: field(upTo(100_000), func(r *resolved, n int) { r.MaxLongEdge = n })},
		{name: "retries", help: "Times to repeat a request that failed unbilled", fallback: "2",
			kind: field(upTo(10), func(r *resolved, n int) { r.Retries = n })},
		{name: "wait_seconds", help: "How long a tool call runs before it becomes a job",
			variables: []string{"GEMDECK_WAIT_SECONDS"}, fallback: "50",
			kind: field(parseSeconds, func(r *resolved, n float64) { r.Wait = time.Duration(n * float64(time.Second)) })},
		{name: "port", help: "Port of the HTTP server",
			variables: []string{"PORT"}, fallback: "3333", shared: true,
			kind: field(upTo(65535), func(r *resolved, n int) { r.Port = n })},

		{name: apiKey(Gemini), secret: true,
			variables: []string{"GEMINI_API_KEY", "GOOGLE_AI_API_KEY", "GOOGLE_API_KEY"}, dotenv: ifLoggedOut,
			kind: unassigned(anyText)},
		{name: "gemini.base_url", help: "Another address for the Gemini API",
			variables: []string{"GOOGLE_GEMINI_BASE_URL"},
			kind:      field(parseURL, func(r *resolved, url string) { r.GeminiURL = url })},

		{name: KeyVertexProject, help: "Google Cloud project for Vertex AI",
			variables: []string{"GCP_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"}, dotenv: ifLoggedOut, shared: true,
			kind: unassigned(parseProject)},
		{name: KeyVertexLocation, help: "Vertex AI location",
			variables: []string{"GCP_LOCATION", "GEMINI_LOCATION"}, fallback: DefaultLocation, dotenv: ifLoggedOut,
			kind: unassigned(parseLocation)},
		{name: KeyVertexFile, help: "Google credentials file; by default gcloud's",
			variables: []string{"GOOGLE_APPLICATION_CREDENTIALS"},
			kind:      s.path(func(*resolved, string) {})},
		{name: "vertex.base_url", help: "Another address for Vertex AI",
			variables: []string{"GOOGLE_VERTEX_BASE_URL"},
			kind:      field(parseURL, func(r *resolved, url string) { r.VertexURL = url })},

		{name: apiKey(OpenRouter), secret: true,
			variables: []string{"OPENROUTER_API_KEY"}, dotenv: ifLoggedOut,
			kind: unassigned(anyText)},
		{name: "openrouter.base_url", help: "Another address for OpenRouter",
			variables: []string{"OPENROUTER_BASE_URL"},
			kind:      field(parseURL, func(r *resolved, url string) { r.OpenRouterURL = url })},
	}
}

func apiKey(backend string) string { return backend + ".api_key" }

// lookup finds a key that config.toml may hold, by its canonical name.
func (s *Store) lookup(name string) (key, error) {
	if strings.HasPrefix(name, cataloguePrefix) {
		return catalogueKey(name)
	}
	keys := s.keys()
	i := slices.IndexFunc(keys, func(k key) bool { return k.name == name })
	switch {
	case i >= 0 && !keys[i].secret:
		return keys[i], nil
	case strings.HasSuffix(name, "key"):
		return key{}, fmt.Errorf("%q is not a setting: `gemdeck login` stores keys", name)
	}
	if near := nearest(name, keys); near != "" {
		return key{}, fmt.Errorf("%q is not a setting: did you mean %s?", name, near)
	}
	return key{}, fmt.Errorf("%q is not a setting: `gemdeck config list` shows them all", name)
}

// canonical folds the letter case and the word separator of a key's name.
func canonical(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if strings.HasPrefix(name, cataloguePrefix) {
		return name
	}
	return strings.ReplaceAll(name, "-", "_")
}

// nearest returns the key that name was probably meant to be, or "".
func nearest(name string, keys []key) (best string) {
	least := math.MaxInt
	for _, k := range keys {
		distance := levenshtein.ComputeDistance(name, k.name)
		similar := distance <= len(k.name)/3 || strings.Contains(k.name, name) || strings.HasSuffix(name, "."+k.name)
		if similar && !k.secret && distance < least {
			best, least = k.name, distance
		}
	}
	return best
}
