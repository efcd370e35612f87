package simulator

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
)

func (s *Simulator) routeStudio() {
	for _, version := range []string{"/v1beta", "/v1"} {
		s.routes.HandleFunc("POST "+version+"/models/{action}", s.studioAction)
		s.routes.HandleFunc("GET "+version+"/models", s.keyed(listModels))
		s.routes.HandleFunc("GET "+version+"/models/{id}", s.keyed(getModel))
		s.routeFiles(version)
		s.routeBatches(version)
	}
}

// keyed refuses requests that lack the right API key.
func (s *Simulator) keyed(next http.HandlerFunc) http.HandlerFunc {
	return guarded(s.checkKey, googleError, next)
}

func guarded(check func(*http.Request) *apiError, body func(*apiError) object, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if e := check(r); e != nil {
			writeJSON(w, e.code, body(e))
			return
		}
		next(w, r)
	}
}

func (s *Simulator) checkKey(r *http.Request) *apiError {
	switch key := cmp.Or(r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")); {
	case key == s.options.Key:
		return nil
	case key == "":
		return denied("Method doesn't allow unregistered callers. Please use API Key or other form of API consumer identity to call this API.")
	case strings.HasPrefix(key, "AQ."):
		return badToken()
	default:
		return badKey()
	}
}

func (s *Simulator) studioAction(w http.ResponseWriter, r *http.Request) {
	id, verb, _ := strings.Cut(r.PathValue("action"), ":")
	m, missing := studioModel(r, id)
	t := target{backend: Gemini, id: id, model: m, refusal: cmp.Or(s.checkKey(r), missing)}
	if verb == "batchGenerateContent" {
		s.createBatch(w, r, t)
		return
	}
	s.modelAction(w, r, verb, t)
}

func studioModel(r *http.Request, id string) (model, *apiError) {
	m, ok := findModel(id)
	ok = ok && m.kind != veoModel
	betaOnly := m.kind == speechModel || strings.HasSuffix(id, "-latest")
	switch {
	case !ok && successor(id) != "":
		return m, retired(id, successor(id))
	case !ok, betaOnly && strings.HasPrefix(r.URL.Path, "/v1/"):
		return m, notFound("models/%s is not found for API version v1beta, or is not supported for generateContent. Call ModelService.ListModels to see the list of available models and their supported methods.", id)
	}
	return m, nil
}

func getModel(w http.ResponseWriter, r *http.Request) {
	m, missing := studioModel(r, r.PathValue("id"))
	if missing != nil {
		refuse(w, missing)
		return
	}
	writeJSON(w, http.StatusOK, describe(m))
}

func listModels(w http.ResponseWriter, r *http.Request) {
	var all []object
	for _, m := range models() {
		if m.kind != veoModel {
			all = append(all, describe(m))
		}
	}
	for _, alias := range []string{"gemini-flash-latest", "gemini-flash-lite-latest", "gemini-pro-latest"} {
		all = append(all, describe(model{id: alias}))
	}
	writePage(w, r, "models", all)
}

func describe(m model) object {
	methods := []string{"generateContent", "countTokens"}
	if m.kind == textModel || m.kind == imageModel {
		methods = append(methods, "batchGenerateContent")
	}
	return object{
		"name":                       "models/" + m.id,
		"displayName":                m.id,
		"inputTokenLimit":            m.inputLimit(),
		"outputTokenLimit":           m.outputLimit(),
		"supportedGenerationMethods": methods,
	}
}

// writePage sends one page of a list. A service may return fewer entries than
// were asked for; pages here are short so that every client has to turn them.
func writePage(w http.ResponseWriter, r *http.Request, field string, all []object) {
	size := 10
	if asked, _ := strconv.Atoi(r.FormValue("pageSize")); asked > 0 {
		size = min(size, asked)
	}
	start, err := strconv.Atoi(cmp.Or(r.FormValue("pageToken"), "0"))
	if err != nil || start < 0 || start > len(all) {
		refuse(w, invalid("Invalid page token."))
		return
	}
	end := min(start+size, len(all))
	page := object{field: all[start:end]}
	if end < len(all) {
		page["nextPageToken"] = strconv.Itoa(end)
	}
	writeJSON(w, http.StatusOK, page)
}
