package call

import (
	"fmt"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// Credential opens one backend.
type Credential struct {
	Backend                 providers.Backend
	Key                     string
	Project, Location, File string // Vertex
	// Source tells people where it comes from.
	Source string
	// Variable names the variable that gave the key, with its .env file if it was in one.
	Variable string
}

// Blame returns err with the credential's source, if the backend refused the credential or its
// account. Agents can each have a key of their own, and only the source tells which to replace.
func (c Credential) Blame(err error) *Error {
	failure := *AsError(err)
	if failure.blamed || c.Source == "" || failure.Code != InvalidAPIKey && failure.Code != QuotaExceeded {
		return &failure
	}
	var source, advice string
	var reason usage.Reason
	switch {
	case c.Backend.Descriptor().UsesProject:
		source, reason = "The project is from "+c.Source, usage.ReasonCloudProject.From(c.Source)
	case c.Variable != "":
		source, reason = "The key is from "+c.Variable, usage.ReasonVariableKey.From(c.Variable)
		advice = ": correct or remove that variable, and restart the agent that has it"
	default:
		source, reason = "The key is the stored one ("+c.Source+")", usage.ReasonStoredKey
		advice = fmt.Sprintf(": `gemdeck login %s` replaces it", c.Backend)
	}
	if failure.Code == InvalidAPIKey && failure.Reason == "" {
		source, failure.Reason = source+advice, reason
	}
	failure.Message, failure.blamed = strings.TrimSuffix(failure.Message, ".")+". "+source+".", true
	return &failure
}
