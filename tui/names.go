package tui

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/usage"
)

// names has the projects whose folder alone would not tell them apart, each with as much of its path as does.
type names map[string]string

func namesOf(projects []string) names {
	byFolder := map[string][]string{}
	for _, path := range projects {
		byFolder[filepath.Base(path)] = append(byFolder[filepath.Base(path)], path)
	}
	n := names{}
	for _, path := range projects {
		cut := strings.LastIndexByte(path, filepath.Separator)
		for _, other := range byFolder[filepath.Base(path)] {
			for other != path && cut > 0 && strings.HasSuffix(other, path[cut:]) {
				cut = strings.LastIndexByte(path[:cut], filepath.Separator)
				n[path] = path[cut+1:]
			}
		}
	}
	return n
}

// project is a project's folder, without the path to it.
func (n names) project(path string) string {
	if path == "" {
		return ""
	}
	return sanitize(cmp.Or(n[path], filepath.Base(path)))
}

func (n names) scope(scope usage.Scope) string {
	return cmp.Or(n.project(scope.Project), sanitize(scope.Agent), "Everything")
}

// limit is a limit within a sentence, as in "shop's daily $2.00".
func (n names) limit(limit usage.Limit) string {
	whose := "the "
	if limit.Scope != (usage.Scope{}) {
		whose = n.scope(limit.Scope) + "'s "
	}
	return whose + limit.Period.Adjective() + " " + limit.Amount.String()
}

func (n names) agent(agent usage.Agent) string {
	if agent.Project == "" {
		return nameOrDash(agent.Client)
	}
	return nameOrDash(agent.Client) + " in " + n.project(agent.Project)
}
