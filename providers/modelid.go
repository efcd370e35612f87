package providers

import "strings"

// canonical returns the one spelling of a model's id: in lower case, and
// without any of the paths under which the APIs keep Google's models.
func canonical(id string) string {
	steps := strings.FieldsFunc(strings.ToLower(strings.TrimSpace(id)), func(r rune) bool { return r == '/' })
	for len(steps) > 1 {
		switch first := steps[0]; {
		case first == "models", first == "google", first == "publishers" && steps[1] == "google":
			steps = steps[1:]
		case first == "projects" && len(steps) > 5 && steps[4] == "publishers" && steps[5] == "google":
			steps = steps[4:]
		default:
			return strings.Join(steps, "/")
		}
	}
	return strings.Join(steps, "")
}

// cutVariant splits off Vertex AI's "@version" or OpenRouter's ":variant". Either is still the same model.
func cutVariant(id string, b Backend) (base, variant string) {
	mark := "@"
	if b.Descriptor().VendorPrefix != "" {
		mark = ":"
	}
	if i := strings.Index(id, mark); i > 0 {
		return id[:i], id[i:]
	}
	return id, ""
}

// isPlainID reports whether an id, as part of a URL, can only name itself.
func isPlainID(id string) bool {
	return id != "" && !strings.Contains("/"+id, "/.") && !strings.ContainsFunc(id, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_.~/", r)
	})
}

// wireID adds the vendor's prefix to a canonical id, where the backend uses one.
func wireID(id string, b Backend) string {
	if tuned, ok := strings.CutPrefix(id, "tunedmodels/"); ok {
		return "tunedModels/" + tuned
	}
	if strings.Contains(id, "/") {
		return id
	}
	return b.Descriptor().VendorPrefix + id
}
