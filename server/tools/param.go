package tools

import (
	"fmt"
	"slices"
)

// kind is what an argument holds.
type kind int

const (
	kindText kind = iota
	kindPath      // a media source or a destination
	kindJSON      // any JSON document, advertised as a string
	kindInteger
	kindPixels // a whole number, to which a fraction is rounded
	kindBytes  // a file size, which may have a unit
	kindNumber
	kindBoolean
	kindList
	kindObject
)

func (k kind) isNumeric() bool { return k >= kindInteger && k <= kindNumber }

// param describes one argument, for the schema, the normalising, the command and the reference.
type param struct {
	name, about string
	// details replaces about in the reference, where length costs nothing.
	details  string
	kind     kind
	needed   bool
	isHidden bool
	isToken  bool
	aliases  []string
	choices  []string
	bounds   *[2]float64
	units    map[string]float64 // how many of each make 1
	item     *param             // of a list
	fields   []param            // of an object
	// inOrder is how many of an object's first fields may be given as bare values, between commas.
	inOrder int
	shell   shellForm
	// isPairs is set for a document that maps names to words.
	isPairs bool
}

// shellForm is how a command takes an argument. The zero value is a flag named
// after it, with dashes, whose help is its description.
type shellForm struct {
	flag, shorthand, help, usual string
	suggestions                  []string
	isOperand, isOmitted         bool
	readsStdin                   bool
}

func text(name, about string) param     { return param{name: name, about: about, kind: kindText} }
func path(name, about string) param     { return param{name: name, about: about, kind: kindPath} }
func document(name, about string) param { return param{name: name, about: about, kind: kindJSON} }
func integer(name, about string) param  { return param{name: name, about: about, kind: kindInteger} }
func pixels(name, about string) param   { return param{name: name, about: about, kind: kindPixels} }
func byteSize(name, about string) param { return param{name: name, about: about, kind: kindBytes} }
func number(name, about string) param   { return param{name: name, about: about, kind: kindNumber} }
func boolean(name, about string) param  { return param{name: name, about: about, kind: kindBoolean} }

// pairs is a document of names and their values, which a shell may give as Ann=Kore,Bob=Puck.
func pairs(name, about string) param {
	return param{name: name, about: about, kind: kindJSON, isPairs: true}
}

func choice[T ~string](name, about string, choices ...T) param {
	p := text(name, about)
	for _, c := range choices {
		p.choices = append(p.choices, string(c))
	}
	return p
}

// object groups fields. In a command each field is a flag, unless the object is [param.ordered].
func object(name, about string, fields ...param) param {
	return param{name: name, about: about, kind: kindObject, fields: fields}
}

// listOf makes a list of item, which lends the list its name and description. Its flag is repeatable.
func listOf(item param) param {
	list := param{name: item.name, about: item.about, kind: kindList, item: &item}
	item.about = ""
	return list
}

func (p param) required() param {
	p.needed = true
	return p
}

func (p param) between(low, high float64) param {
	p.bounds = &[2]float64{low, high}
	return p
}

// token marks text that is a name or a code, not prose: it is trimmed, and "auto" leaves
// it to its default. On a choice, it passes other values on for the engine to judge.
func (p param) token() param {
	p.isToken = true
	return p
}

func (p param) inDegrees() param { return p.in(map[string]float64{"°": 1, "deg": 1, "degrees": 1}) }
func (p param) inSeconds() param { return p.in(map[string]float64{"s": 1, "sec": 1, "seconds": 1}) }
func (p param) inPercent() param { return p.in(map[string]float64{"%": 1}) }

// asFraction reads 50% as 0.5.
func (p param) asFraction() param { return p.in(map[string]float64{"%": 100}) }

func (p param) in(units map[string]float64) param {
	p.units = units
	return p
}

// asSource adds the names that models guess for a tool's main input. Those of a path
// also match in the plural, and before _path, _file or _url.
func (p param) asSource(more ...string) param {
	return p.or("input", "path", "file", "url", "source", "src").or(more...)
}

func (p param) asPictureSource() param {
	return p.asSource("image", "input_image", "source_image", "img", "photo", "picture")
}

// asReferences is asSource for a tool that also writes, where "path" or "file" may as well mean the output.
func (p param) asReferences() param {
	return p.or("images", "input", "source_image", "reference", "reference_image", "ref", "ref_image")
}

// or adds names that are understood but not advertised.
func (p param) or(aliases ...string) param {
	p.aliases = slices.Concat(p.aliases, aliases)
	return p
}

// unlisted keeps an argument out of tools/list. It is still accepted, documented and a flag.
func (p param) unlisted() param {
	p.isHidden = true
	return p
}

// doc gives the reference more to say than the schema.
func (p param) doc(details string) param {
	p.details = details
	return p
}

// ordered lets an object be written as its first n fields between commas, and makes it one flag.
func (p param) ordered(n int) param {
	p.inOrder = n
	return p
}

// flag names the flag, where that is not the argument's own name.
func (p param) flag(name string) param {
	p.shell.flag = name
	return p
}

func (p param) shorthand(letter string) param {
	p.shell.shorthand = letter
	return p
}

// help is the flag's line in --help. A word in backquotes names its value.
func (p param) help(line string) param {
	p.shell.help = line
	return p
}

// usually shows in --help the default, which the engine applies.
func (p param) usually(value any) param {
	p.shell.usual = fmt.Sprint(value)
	return p
}

// suggest gives the shell values to complete, where they are not the only choices.
func (p param) suggest(values ...string) param {
	p.shell.suggestions = values
	return p
}

// operand makes the argument positional. A list takes all the words that are left,
// and so does text, which without any is read from stdin.
func (p param) operand() param {
	p.shell.isOperand = true
	return p
}

// dashReadsStdin lets - as the flag's value stand for stdin.
func (p param) dashReadsStdin() param {
	p.shell.readsStdin = true
	return p
}

// noFlag leaves the argument out of the command.
func (p param) noFlag() param {
	p.shell.isOmitted = true
	return p
}
