package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/usage"
)

const cataloguePrefix = "catalogue."

// catalogueKey makes the key for a name of the form catalogue.<model id>.<field>.
func catalogueKey(name string) (key, error) {
	id, part := splitCatalogueName(name)
	change := func(r *resolved, edit func(*Override)) {
		o := r.Catalogue[id]
		edit(&o)
		r.Catalogue[id] = o
	}
	prices := map[string]func(*Override, *float64){
		"input":        func(o *Override, usd *float64) { o.Input = usd },
		"cached_input": func(o *Override, usd *float64) { o.CachedInput = usd },
		"output":       func(o *Override, usd *float64) { o.Output = usd },
		"output_image": func(o *Override, usd *float64) { o.OutputImage = usd },
		"output_audio": func(o *Override, usd *float64) { o.OutputAudio = usd },
		"output_video": func(o *Override, usd *float64) { o.OutputVideo = usd },
	}
	switch price, isPrice := prices[part]; {
	case id != "" && isPrice:
		return key{name: name, help: "USD per 1M tokens", kind: field(parseDollars, func(r *resolved, usd usage.Money) {
			change(r, func(o *Override) { price(o, new(float64(usd)/float64(usage.Dollar))) })
		})}, nil
	case id != "" && part == "like":
		return key{name: name, help: "The model that this one resembles", kind: field(parseModel, func(r *resolved, like string) {
			change(r, func(o *Override) { o.Like = like })
		})}, nil
	}
	return key{}, fmt.Errorf("%q is not a setting: write catalogue.MODEL.FIELD, with one of like, %s",
		name, strings.Join(slices.Sorted(maps.Keys(prices)), ", "))
}

// splitCatalogueName cuts at the last dot, since model ids have dots of their own.
func splitCatalogueName(name string) (id, part string) {
	rest := strings.TrimPrefix(name, cataloguePrefix)
	dot := strings.LastIndexByte(rest, '.')
	return rest[:max(dot, 0)], rest[dot+1:]
}
