package engine

import (
	"encoding/json"
	"reflect"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// A restorer is a result with parts that its JSON leaves out.
type restorer interface{ Restore(picture *call.Picture) }

// reuse reads an earlier call's outcome back as this one's, which costs nothing.
func reuse[R call.Result](c *call.Call, earlier call.Outcome) (result R, err error) {
	var shared struct {
		call.Report
		Error *call.Error `json:"error"`
	}
	result = reflect.New(reflect.TypeFor[R]().Elem()).Interface().(R)
	if json.Unmarshal(earlier.JSON, &shared) != nil || json.Unmarshal(earlier.JSON, result) != nil {
		return result, call.Errorf(call.APIError, "an earlier call has the result, and its record is unreadable; get_job lists it")
	}
	for _, warning := range shared.Warnings {
		c.Warn("%s", warning)
	}
	bill := shared.Bill
	if bill != nil {
		bill = &call.Bill{Model: bill.Model, Backend: bill.Backend, Cost: new(usage.Money), Reused: true}
	}
	if earlier.Failed {
		shared.Error.Bill = bill
		return result, shared.Error
	}
	if partial, ok := any(result).(restorer); ok {
		partial.Restore(earlier.Picture)
	}
	result.ReportPart().Bill = bill
	return result, nil
}
