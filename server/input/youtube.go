package input

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
)

// youTubeLink returns the plain form of a link to a video, without what it says about who shared it.
func youTubeLink(source string) (link string, isYouTube bool, err error) {
	if len(source) > 2048 {
		return "", false, nil
	}
	if !strings.Contains(source, "://") {
		source = "https://" + source
	}
	u, _ := url.Parse(source)
	if u == nil || u.Path == "" { // a file may be called youtube.com
		return "", false, nil
	}
	id := path.Base(u.Path)
	switch strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.") {
	case "youtu.be":
	case "youtube.com", "m.youtube.com", "music.youtube.com", "youtube-nocookie.com":
		if !slices.Contains([]string{"/shorts", "/embed", "/live", "/v"}, path.Dir(path.Clean(u.Path))) {
			id = u.Query().Get("v")
		}
	default:
		return "", false, nil
	}
	if id == "" || id == "/" {
		return "", true, call.Invalid("that YouTube link names no single video; give one such as https://www.youtube.com/watch?v=ID")
	}
	return "https://www.youtube.com/watch?v=" + url.QueryEscape(id), true, nil
}
