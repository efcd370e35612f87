package config

import (
	"path/filepath"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Names of the settings that other packages read or write one at a time.
const (
	KeyBudget         = "daily_budget_usd"
	KeyMonthlyBudget  = "monthly_budget_usd"
	KeyAskAbove       = "ask_above_usd"
	KeyOnAlert        = "on_alert"
	KeyTimezone       = "timezone"
	KeyPaused         = "paused"
	KeyAllowedRoots   = "allowed_roots"
	KeyHistoryDays    = "history_days"
	KeyBackend        = "backend"
	KeyVertexProject  = "vertex.project"
	KeyVertexLocation = "vertex.location"
	KeyVertexFile     = "vertex.credentials_file"
)

const budgetVariable = "DAILY_BUDGET_USD"

// Off is the budget of an owner who has chosen to have no limit.
const Off = "off"

// SuggestedHistoryDays is what an owner is offered, who has no history.
const SuggestedHistoryDays = "90"

// DefaultLocation is the Vertex AI location when none is set.
const DefaultLocation = "global"

// table lists the settings. A new one needs a row here, and the field that the row fills.
func (s *Store) table() []key {
	keys := []key{
		limitKey(usage.Scope{}, usage.Day).named(KeyBudget, "Daily limit",
			"Most to spend in a day, in USD; 0 blocks all spending, and off sets no limit", budgetVariable),
		limitKey(usage.Scope{}, usage.Month).named(KeyMonthlyBudget, "Monthly limit", "Most to spend in a calendar month, in USD, or off"),
		{name: KeyPaused, label: "Paused", help: "Refuse every paid call", fallback: "false", loosens: switchedOff,
			kind: field(parseBool, func(s *call.Settings, on bool) { s.Paused = on })},
		{name: KeyAskAbove, label: "Ask above", help: "A call estimated above this many USD waits for your approval, or off", loosens: higherLimit,
			kind: kind{parseBudget, func(s *call.Settings, value any, _ Entry) {
				if amount, asks := value.(usage.Money); asks {
					s.AskAbove = &amount
				}
			}}},
		{name: "notifications", label: "Desktop notifications", help: "Show alerts of limits and approvals on the desktop", fallback: "true",
			kind: field(parseBool, func(s *call.Settings, on bool) { s.Notifications = on })},
		{name: KeyOnAlert, label: "Command for alerts", help: "Program and arguments to run for each alert, with the event as JSON on stdin",
			kind: field(s.parseCommand, func(s *call.Settings, words command) { s.OnAlert = words })},
		{name: KeyTimezone, label: "Time zone", help: "Where the budget's day starts, such as Europe/Berlin", fallback: "UTC",
			kind: field(parseZone, func(s *call.Settings, name string) { s.Zone, _ = usage.ParseZone(name) })},
		{name: KeyBackend, label: "Backend", help: providers.BackendChoices(nil) + "; by default the first with a credential",
			variables: []string{"GEMDECK_BACKEND", "GEMINI_PROVIDER", "MULTIMODAL_GOOGLE_BACKEND"}, dotenv: ifLoggedOut,
			kind: field(providers.ParseBackend, func(s *call.Settings, name providers.Backend) { s.Backend = name })},

		model(call.TaskText, "Text model", "Default model for text", "GEMINI_MODEL"),
		model(call.TaskAnalyze, "Analysis model", "Default model for analysing media", "GEMINI_MODEL"),
		model(call.TaskImage, "Image model", "Default model for images", "IMAGEN_MODEL_ID"),
		model(call.TaskSpeech, "Speech model", "Default model for speech"),
		model(call.TaskVideo, "Video model", "Default model for video"),

		{name: "output_dir", label: "Output folder", help: "Folder for files made without a path",
			variables: []string{"GEMDECK_OUTPUT_DIR", "MULTIMODAL_MCP_OUTPUT_DIR"}, fallback: filepath.Join(s.home, "outputs"),
			kind: s.path(func(s *call.Settings, dir string) { s.OutputDir = dir })},
		{name: KeyAllowedRoots, label: "Allowed folders", help: "Folders that every path must be inside", loosens: widerRoots,
			kind: kind{s.parsePaths, func(s *call.Settings, dirs any, _ Entry) { s.AllowedRoots = dirs.([]string) }}},
		{name: "allow_private_urls", label: "Allow private addresses", help: "Fetch media from loopback and private addresses",
			variables: []string{"GEMDECK_ALLOW_PRIVATE_URLS"}, fallback: "false",
			kind: field(parseBool, func(s *call.Settings, on bool) { s.AllowPrivateURLs = on })},
		{name: "no_usage_log", label: "Record costs only", help: "Record only the times and costs that a budget needs",
			variables: []string{"GEMDECK_NO_USAGE_LOG", "MULTIMODAL_MCP_NO_USAGE_LOG"}, fallback: "false", loosens: switchedOff,
			kind: field(parseBool, func(s *call.Settings, on bool) { s.NoUsageLog = on })},
		// It has no variable: only the owner's own file may have prompts stored.
		{name: KeyHistoryDays, label: "Days of history", help: "Keep prompts and answers for this many days; 0 keeps none", fallback: "0",
			kind: field(upTo(36_500), func(s *call.Settings, n int) { s.HistoryDays = n })},
		{name: "max_long_edge", label: "Analysis size", help: "Shrink images to this many pixels for analysis; 0 keeps their size",
			variables: []string{"VISION_MAX_LONG_EDGE"}, fallback: "2048",
			kind: field(upTo(100_000), func(s *call.Settings, n int) { s.MaxLongEdge = n })},
		{name: "retries", label: "Retries", help: "Times to repeat a request that failed unbilled", fallback: "2",
			kind: field(upTo(10), func(s *call.Settings, n int) { s.Retries = n })},
		{name: "wait_seconds", label: "Seconds before a job", help: "How long a tool call runs before it becomes a job",
			variables: []string{"GEMDECK_WAIT_SECONDS"}, fallback: "50",
			kind: field(parseSeconds, func(s *call.Settings, n float64) { s.Wait = time.Duration(n * float64(time.Second)) })},
		{name: "mouse", label: "Mouse", help: "Use the wheel and clicks in the dashboard; off leaves selecting text to the terminal", fallback: "true",
			kind: field(parseBool, func(s *call.Settings, on bool) { s.NoMouse = !on })},
		{name: "port", label: "HTTP port", help: "Port of the HTTP server",
			variables: []string{"PORT"}, fallback: "3333", shared: true,
			kind: field(upTo(65535), func(s *call.Settings, n int) { s.Port = n })},
	}
	for _, backend := range providers.Descriptors() {
		keys = append(keys, s.backendKeys(backend)...)
	}
	return keys
}

func model(task call.Task, label, help string, variables ...string) key {
	k := field(parseModel, nil)
	k.assign = func(s *call.Settings, id any, from Entry) {
		s.Models[task] = call.Default{Model: id.(string), Source: string(from.Source), ByOwner: from.Source.Trusted()}
	}
	return key{name: "models." + string(task), label: label, help: help, variables: variables, dotenv: lastResort, kind: k}
}

// backendKeys are a backend's credential and its address.
func (s *Store) backendKeys(backend providers.Descriptor) []key {
	address := key{name: string(backend.Name) + ".base_url", label: backend.Title + " address", help: "Another address for " + backend.Title,
		variables: []string{backend.URLVariable},
		kind:      field(parseURL, func(s *call.Settings, url string) { s.BaseURLs[backend.Name] = url })}
	if !backend.UsesProject {
		return []key{
			{name: apiKey(backend.Name), secret: true, variables: backend.KeyVariables, dotenv: ifLoggedOut, kind: unassigned(anyText)},
			address,
		}
	}
	return []key{
		{name: KeyVertexProject, label: "Google Cloud project", help: "Google Cloud project for Vertex AI",
			variables: []string{"GCP_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"}, dotenv: ifLoggedOut, shared: true,
			kind: unassigned(parseProject)},
		{name: KeyVertexLocation, label: "Google Cloud location", help: "Vertex AI location",
			variables: []string{"GCP_LOCATION", "GEMINI_LOCATION"}, fallback: DefaultLocation, dotenv: ifLoggedOut,
			kind: unassigned(parseLocation)},
		{name: KeyVertexFile, label: "Google credentials file", help: "Google credentials file; by default gcloud's",
			variables: []string{"GOOGLE_APPLICATION_CREDENTIALS"},
			kind:      s.path(func(*call.Settings, string) {})},
		address,
	}
}

func apiKey(backend providers.Backend) string { return string(backend) + ".api_key" }
