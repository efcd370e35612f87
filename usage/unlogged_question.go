package usage

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// The ledger may not name an unlogged job, yet its owner must know what they approve. So the names
// lie in a file beside the ledger, which unlike a row leaves no trace, for as long as the question is open.

type questionNames struct{ Tool, Client, Project, Model string }

func (l *Ledger) questionsDir() string { return l.path + "-questions" }

func (l *Ledger) keepNames(j Job) error {
	if err := os.MkdirAll(l.questionsDir(), 0o700); err != nil {
		return err
	}
	names, _ := json.Marshal(questionNames{j.Tool, j.Client, j.Project, j.Model}) // strings always encode
	return os.WriteFile(filepath.Join(l.questionsDir(), j.ID), names, 0o600)
}

func (l *Ledger) addNames(j *Job) {
	if !j.Unlogged || !j.AwaitsApproval() {
		return
	}
	var names questionNames
	if data, err := os.ReadFile(filepath.Join(l.questionsDir(), j.ID)); err == nil && json.Unmarshal(data, &names) == nil {
		j.Tool, j.Client, j.Project, j.Model = names.Tool, names.Client, names.Project, names.Model
	}
}

func (l *Ledger) withNames(jobs []Job, err error) ([]Job, error) {
	for i := range jobs {
		l.addNames(&jobs[i])
	}
	return jobs, err
}

// DropQuestion removes what [Ledger.AskApproval] kept outside the ledger.
func (l *Ledger) DropQuestion(id string) {
	_ = os.Remove(filepath.Join(l.questionsDir(), id)) // most jobs have nothing there
}

// dropStaleQuestions clears up after processes that were killed while they asked.
func (l *Ledger) dropStaleQuestions(t *tx) error {
	kept, _ := os.ReadDir(l.questionsDir()) // there is usually no such folder
	if len(kept) == 0 {
		return nil
	}
	open, err := all(t, column[string], `SELECT id FROM jobs WHERE `+awaitsApproval)
	for _, file := range kept {
		if err == nil && !slices.Contains(open, file.Name()) {
			l.DropQuestion(file.Name())
		}
	}
	return err
}
