package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// assign stores normalised values in a request, by its JSON names. Strings do not
// pass through JSON, which would copy a data URI and alter a file name that is not UTF-8.
func assign(target reflect.Value, value any) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if _, decodesItself := target.Addr().Interface().(json.Unmarshaler); !decodesItself {
		switch value := value.(type) {
		case map[string]any:
			return assignFields(target, value)
		case []any:
			return assignItems(target, value)
		case string:
			if target.Kind() == reflect.String {
				target.SetString(value)
				return nil
			}
		}
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, target.Addr().Interface())
}

func assignFields(target reflect.Value, values map[string]any) error {
	for name, value := range values {
		field, ok := fieldNamed(target.Type(), name)
		if !ok {
			return fmt.Errorf("%s has no field for %s", target.Type(), name)
		}
		if err := assign(target.FieldByIndex(field.Index), value); err != nil {
			return err
		}
	}
	return nil
}

func assignItems(target reflect.Value, items []any) error {
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := assign(target.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func fieldNamed(request reflect.Type, name string) (reflect.StructField, bool) {
	for _, field := range reflect.VisibleFields(request) {
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && strings.EqualFold(cmp.Or(tagged, field.Name), name) {
			return field, true
		}
	}
	return reflect.StructField{}, false
}
