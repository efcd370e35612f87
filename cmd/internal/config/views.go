package config

// Stored returns the settings that reach a server through any client: those of no project and no variable.
func (s *Store) Stored() *Store {
	return s.withVariables(func(name string) bool { return name == "HOME" || name == "USERPROFILE" })
}

// WithoutProject returns the settings as they are away from the project and its .env files.
func (s *Store) WithoutProject() *Store {
	return s.withVariables(func(name string) bool { return name != "CLAUDE_PROJECT_DIR" })
}

func (s *Store) withVariables(passes func(name string) bool) *Store {
	return New(s.home, s.home, func(name string) string {
		if !passes(name) {
			return ""
		}
		return s.getenv(name)
	}, s.hasKey)
}
