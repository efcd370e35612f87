package tools

import (
	"cmp"
	"slices"
	"strings"
)

// Command is a tool's form in the shell. Its flags and operands come from the tool's arguments.
type Command struct {
	// Parent is the command that it sits under, if any.
	Parent                    string
	Use, Short, Long, Example string
	// appendsPiped puts what a shell pipes in after the prompt's words.
	appendsPiped bool
	// flagsOf names, in place of all the above, a command with more to it than the tool, which only borrows the flags.
	flagsOf string
}

// Flag is an argument as a command offers it.
type Flag struct {
	Name, Shorthand, Help string
	// Type is the value's, by pflag's names for them. Default is only shown.
	Type, Default string
	Completions   []string
	Required      bool
}

// Flags returns the flags of the tool's command.
func (t Tool) Flags() []Flag {
	var flags []Flag
	walk(t.params, func(p param) {
		if p.isFlag() {
			flags = append(flags, p.asFlag())
		}
	})
	return flags
}

// Operands returns how many positional arguments the command needs, and whether it takes more.
func (t Tool) Operands() (least int, takesMore bool) {
	walk(t.params, func(p param) {
		if p.shell.isOperand && p.needed && p.kind != kindText || p.shell.isOperand && p.kind == kindList {
			least++
		}
		takesMore = takesMore || p.hasOperand() && (p.kind == kindText || p.kind == kindList)
	})
	return least, takesMore
}

// walk visits the arguments that a command takes, and the fields that it takes one by one.
func walk(params []param, visit func(param)) {
	for _, p := range params {
		if p.shell.isOmitted {
			continue
		}
		visit(p)
		if p.isSpread() {
			walk(cmp.Or(p.item, &p).fields, visit)
		}
	}
}

// isSpread reports whether a command takes p's fields one by one. In a list of
// objects, each operand then makes an item and the flags apply to all.
func (p param) isSpread() bool {
	if p.kind == kindList {
		return p.item.hasOperand()
	}
	return p.kind == kindObject && p.inOrder == 0
}

func (p param) hasOperand() bool {
	return p.shell.isOperand || slices.ContainsFunc(cmp.Or(p.item, &p).fields, param.hasOperand)
}

// isFlag holds for a spread list only if it names a flag, which then takes whole items as JSON.
func (p param) isFlag() bool {
	return !p.shell.isOmitted && !p.shell.isOperand && (!p.isSpread() || p.shell.flag != "")
}

func (p param) flagName() string { return cmp.Or(p.shell.flag, strings.ReplaceAll(p.name, "_", "-")) }

func (p param) asFlag() Flag {
	choices := cmp.Or(p.item, &p).choices
	f := Flag{
		Name: p.flagName(), Shorthand: p.shell.shorthand, Help: p.shell.help,
		Type: p.flagType(), Default: p.shell.usual, Required: p.needed && !p.isSpread(),
		Completions: slices.Concat(choices, p.shell.suggestions),
	}
	switch {
	case f.Help != "":
	case choices != nil && f.Default != "":
		f.Help, f.Default = strings.Join(choices, ", ")+" (default "+f.Default+")", ""
	case choices != nil:
		f.Help = strings.Join(choices, ", ")
	case p.about != "":
		f.Help = strings.ToLower(p.about[:1]) + p.about[1:]
	}
	return f
}

func (p param) flagType() string {
	switch {
	case p.kind == kindBoolean:
		return "bool"
	case p.kind == kindInteger, p.kind == kindPixels:
		return "int"
	case p.kind == kindNumber:
		return "float64"
	case p.kind == kindList && p.item.kind.isNumeric():
		return "intSlice"
	case p.kind == kindList:
		return "stringArray"
	}
	return "string"
}
