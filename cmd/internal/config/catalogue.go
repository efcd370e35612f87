package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

const cataloguePrefix = "catalogue."

// catalogueKey makes the key for a name of the form catalogue.<model id>.<field>.
func catalogueKey(name string) (key, error) {
	_, id, part := splitOwned(name)
	change := func(s *call.Settings, edit func(*providers.Override)) {
		o := s.Overrides[id]
		edit(&o)
		s.Overrides[id] = o
	}
	prices := map[string]func(*providers.Override, *float64){
		"input":        func(o *providers.Override, usd *float64) { o.Input = usd },
		"cached_input": func(o *providers.Override, usd *float64) { o.CachedInput = usd },
		"output":       func(o *providers.Override, usd *float64) { o.Output = usd },
		"output_image": func(o *providers.Override, usd *float64) { o.OutputImage = usd },
		"output_audio": func(o *providers.Override, usd *float64) { o.OutputAudio = usd },
		"output_video": func(o *providers.Override, usd *float64) { o.OutputVideo = usd },
	}
	switch price, isPrice := prices[part]; {
	case id != "" && isPrice:
		return key{name: name, help: "USD per 1M tokens", kind: field(parseDollars, func(s *call.Settings, usd usage.Money) {
			change(s, func(o *providers.Override) { price(o, new(float64(usd)/float64(usage.Dollar))) })
		})}, nil
	case id != "" && part == "like":
		return key{name: name, help: "The model that this one resembles", kind: field(parseModel, func(s *call.Settings, like string) {
			change(s, func(o *providers.Override) { o.Like = like })
		})}, nil
	}
	return key{}, fmt.Errorf("%q is not a setting: write catalogue.MODEL.FIELD, with one of like, %s",
		name, strings.Join(slices.Sorted(maps.Keys(prices)), ", "))
}
