package providers

import (
	"strings"
)

// BareModelID returns a model's id without the vendor prefix that some backends give it.
func BareModelID(id string) string {
	for _, d := range Descriptors() {
		id = strings.TrimPrefix(id, d.VendorPrefix)
	}
	return id
}
