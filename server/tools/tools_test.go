package tools

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryObjectHasProperties(t *testing.T) {
	var plain func(where string, p param)
	plain = func(where string, p param) {
		if p.kind == kindObject && len(p.fields) == 0 {
			t.Errorf("%s is an object without properties", where)
		}
		if p.item != nil {
			plain(where+"[]", *p.item)
		}
		for _, field := range p.fields {
			plain(where+"."+field.name, field)
		}
	}
	for _, tool := range All() {
		plain(tool.Name, object("", "", tool.params...))
	}
}

// An argument without a field would fail only when somebody gave it.
func TestEveryArgumentReachesTheEngine(t *testing.T) {
	var check func(where string, params []param, request reflect.Type)
	check = func(where string, params []param, request reflect.Type) {
		for request.Kind() == reflect.Pointer || request.Kind() == reflect.Slice {
			request = request.Elem()
		}
		for _, p := range params {
			if field, ok := fieldNamed(request, p.name); !ok {
				t.Errorf("%s.%s has no field in %s", where, p.name, request)
			} else if nested := cmp.Or(p.item, &p).fields; nested != nil {
				check(where+"."+p.name, nested, field.Type)
			}
		}
	}
	for _, tool := range append(All(), analyzeFiles()) {
		check(tool.Name, tool.params, tool.action.request)
	}
}

func TestAnUnlistedArgumentIsAcceptedButNotAdvertised(t *testing.T) {
	tool := getJob()
	tool.params = []param{text("job_id", ""), boolean("cancel", "").unlisted()}
	if schema, err := tool.Schema(); string(schema) != `{"type":"object","properties":{"job_id":{"type":"string"}}}` {
		t.Errorf("the schema is %s, %v", schema, err)
	}
	if call, err := tool.Parse([]byte(`{"cancel":true}`)); err != nil || !reflect.ValueOf(call.Request).FieldByName("Cancel").Bool() {
		t.Errorf("the request is %+v, %v", call.Request, err)
	}
}

func TestToolsets(t *testing.T) {
	tools, err := InSets([]string{" Text", "image"})
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	if want := []string{"generate_image", "generate_text", "get_job"}; !slices.Equal(names, want) {
		t.Errorf("got %v, %v; want %v", names, err, want)
	}
	if _, err := InSets([]string{"imagez"}); err == nil || !strings.Contains(err.Error(), "choose from image") {
		t.Errorf("an unknown toolset gave %v", err)
	}
}
