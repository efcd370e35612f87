package tui

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/providers"
)

// Setup is the steps of `gemdeck setup` that follow the credential.
type Setup interface {
	// NextQuestion returns the first that the owner has not answered, or nil.
	NextQuestion() (*Question, error)
	Answer(key, answer string) error
	Clients() ([]Client, error)
	// Register puts gemdeck in the settings of the clients with these ids, and says what it did.
	Register(ids []string) (string, error)
}

// Question asks for one setting.
type Question struct {
	Key, Title, Help, Proposal string
	// Yes, when set, makes it a question for yes or no. It is the answer for yes, and Proposal that for no.
	Yes string
}

// Client is a program that gemdeck can be registered with.
type Client struct {
	ID, Name  string
	Installed bool
}

// welcome is the first thing that someone with no credential sees.
func (m *model) welcome() dialog {
	const paste, other, demo, look = "Paste a Gemini API key", "Use Vertex AI or OpenRouter", "Watch the demo, which needs no key", "Look around first"
	text := "gemdeck lets your coding agents see, hear and create through Gemini models, while you watch and cap the bill.\n\n" +
		"It needs a key, which you can get at " + providers.Gemini.Descriptor().KeyPage
	signIn := func(f *form, backend providers.Backend) effect {
		f.close()
		next := m.signIn(backend)
		next.then = m.nextStep
		return effect{open: next}
	}
	return choose("Welcome to gemdeck", text, huh.NewOptions(paste, demo, other, look), func(f *form, choice string) effect {
		switch f.close(); choice {
		case paste:
			return signIn(f, providers.Gemini)
		case other:
			return effect{open: choose("Backend", "How will you reach Gemini?", backendOptions(""), signIn)}
		case demo:
			m.wantsDemo = true
			return effect{cmd: tea.Quit}
		}
		return effect{}
	})
}

func backendOptions(current providers.Backend) (options []huh.Option[providers.Backend]) {
	for _, d := range providers.Descriptors() {
		options = append(options, huh.NewOption(d.Title, d.Name).Selected(d.Name == current))
	}
	return options
}

// nextStep opens the next question that has no answer yet, and after the last the choice of clients.
func (s *services) nextStep() tea.Cmd {
	return s.start(func(context.Context) tea.Msg {
		var clients []Client
		question, err := s.Setup.NextQuestion()
		if question == nil && err == nil {
			clients, err = s.Setup.Clients()
		}
		if err != nil {
			return outcome{err: err}
		}
		return reply(func() effect {
			if question != nil {
				return effect{open: s.askQuestion(*question)}
			}
			return effect{open: s.chooseClients(clients)}
		})
	})
}

func (s *services) askQuestion(q Question) dialog {
	store := func(f *form, answer string) effect {
		f.then = s.nextStep
		return f.attempt(s.background, func(context.Context) (string, error) { return "", s.Setup.Answer(q.Key, cmp.Or(answer, q.Proposal)) })
	}
	if q.Yes != "" {
		return choose("Setup: "+q.Title, q.Help, []huh.Option[string]{huh.NewOption("No", q.Proposal), huh.NewOption("Yes", q.Yes)}, store)
	}
	proposal := sanitize(q.Proposal)
	return ask("Setup: "+q.Title, q.Help+" Enter accepts "+proposal+".", newInput().Placeholder(proposal), store)
}

func (s *services) chooseClients(clients []Client) dialog {
	var options []huh.Option[string]
	for _, c := range clients {
		options = append(options, huh.NewOption(c.Name, c.ID).Selected(c.Installed))
	}
	var ids []string
	list := huh.NewMultiSelect[string]().Filterable(false).Options(options...).Value(&ids).Height(len(options) + 1)
	f := newForm("Setup: Your agents", "Register gemdeck with these. Those found are ticked; space changes that.", "register", list)
	f.submit = func() effect {
		if len(ids) == 0 {
			f.close()
			return effect{}
		}
		return f.attempt(s.background, func(context.Context) (string, error) { return s.Setup.Register(ids) })
	}
	return f
}
