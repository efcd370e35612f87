package call

import (
	"bytes"
	"encoding/json"

	"github.com/gemdeck/gemdeck/usage"
)

// Outcome is an operation's result or failure, as every interface reports it.
type Outcome struct {
	// JSON is one object whose first field is success.
	JSON   json.RawMessage
	Failed bool
	// Picture is the preview or inline file that was asked for.
	Picture *Picture
	// Lost, if set, is called once by a transport that could not get this outcome to its client.
	Lost func()
	// Awaiting is set when the call goes on only once a person approves this job.
	Awaiting *usage.Job
}

// Picture is an encoded image that travels beside a result.
type Picture struct {
	Data []byte
	MIME string
}

// OutcomeOf renders what an operation returned.
func OutcomeOf(result any, err error) Outcome {
	if err != nil {
		failure := AsError(err)
		report := struct {
			*Bill
			Warnings []string `json:"warnings,omitempty"`
		}{failure.Bill, failure.Warnings}
		return Outcome{Failed: true, JSON: MergeJSON(map[string]any{"success": false}, map[string]any{"error": failure}, report)}
	}
	if rendered, ok := result.(Outcome); ok {
		return rendered
	}
	outcome := Outcome{JSON: MergeJSON(map[string]any{"success": true}, result)}
	if with, ok := result.(interface{ AttachedPicture() *Picture }); ok {
		outcome.Picture = with.AttachedPicture()
	}
	return outcome
}

// MergeJSON writes the fields of several objects as one, in order. Nil ones add nothing.
func MergeJSON(objects ...any) json.RawMessage {
	var bodies [][]byte
	for _, object := range objects {
		var buf bytes.Buffer
		encoder := json.NewEncoder(&buf)
		encoder.SetEscapeHTML(false) // a model reads this text as it stands
		if err := encoder.Encode(object); err != nil {
			panic(err) // results hold only what JSON can express
		}
		if encoded := bytes.TrimSpace(buf.Bytes()); encoded[0] == '{' && len(encoded) > len("{}") {
			bodies = append(bodies, encoded[1:len(encoded)-1])
		}
	}
	return bytes.Join([][]byte{[]byte("{"), bytes.Join(bodies, []byte(",")), []byte("}")}, nil)
}
