package svg

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
)

// declaration gives a property a value.
type declaration struct {
	name, value string
	important   bool
}

type rule struct {
	selector     cascadia.Sel
	declarations []declaration
}

// cascade returns what style sheets and style attributes declare for each element, weakest first.
func (d *Document) cascade(ctx context.Context) (map[*html.Node][]declaration, error) {
	var rules []rule
	for n := range d.root.Descendants() {
		if n.Type == html.ElementNode && n.Data == "style" {
			more, err := parseSheet(textOf(n))
			if err != nil {
				return nil, err
			}
			rules = append(rules, more...)
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int {
		first, second := a.selector.Specificity(), b.selector.Specificity()
		return slices.Compare(first[:], second[:])
	})

	const maxDeclarations = 10 * maxElements
	styles, total := map[*html.Node][]declaration{}, 0
	for n := range d.root.Parent.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		var declared []declaration
		for _, rule := range rules {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			if rule.selector.Match(n) {
				declared = append(declared, rule.declarations...)
			}
		}
		if total += len(declared); total > maxDeclarations {
			return nil, errors.New("this SVG's style sheets are too large")
		}
		if inline := attr(n, "style"); inline != "" {
			declared = append(declared, readDeclarations(css.NewParser(parse.NewInputString(inline), true))...)
		}
		if len(declared) > 0 {
			slices.SortStableFunc(declared, func(a, b declaration) int { return cmp.Compare(a.weight(), b.weight()) })
			styles[n] = declared
		}
	}
	return styles, nil
}

func (d declaration) weight() int {
	if d.important {
		return 1
	}
	return 0
}

func parseSheet(sheet string) ([]rule, error) {
	var rules []rule
	parser := css.NewParser(parse.NewInputString(sheet), false)
	for {
		switch grammar, _, name := parser.Next(); grammar {
		case css.ErrorGrammar:
			if errors.Is(parser.Err(), io.EOF) {
				return rules, nil
			}
			return nil, &UnsupportedError{Feature: "a style sheet that does not parse"}
		case css.AtRuleGrammar, css.BeginAtRuleGrammar:
			if err := skipAtRule(parser, grammar, string(name)); err != nil {
				return nil, err
			}
		case css.BeginRulesetGrammar:
			selectors, err := parseSelectors(joinTokens(parser.Values()))
			if err != nil {
				return nil, err
			}
			declarations := readDeclarations(parser)
			for _, selector := range selectors {
				rules = append(rules, rule{selector, declarations})
			}
		}
	}
}

// parseSelectors refuses the selectors whose matching can take exponential time.
func parseSelectors(text string) (cascadia.SelectorGroup, error) {
	const maxCombinators = 3
	selectors, err := cascadia.ParseGroup(text)
	tooLong := func(s cascadia.Sel) bool {
		return strings.Count(strings.ReplaceAll(s.String(), " > ", ">"), " ") > 2*maxCombinators
	}
	if err != nil || strings.Contains(text, "~") || strings.Contains(text, ":has") || slices.ContainsFunc(selectors, tooLong) {
		return nil, &UnsupportedError{Feature: "the CSS selector " + quote(text)}
	}
	return selectors, nil
}

// skipAtRule passes over the rules that do not change a still picture in the light scheme.
func skipAtRule(parser *css.Parser, grammar css.GrammarType, name string) error {
	condition := strings.ReplaceAll(joinTokens(parser.Values()), " ", "")
	switch {
	case name == "@font-face":
		// It matters only to text, which is judged where it is drawn.
	case name == "@charset", name == "@namespace", strings.HasSuffix(name, "keyframes"):
	case name == "@media" && (condition == "print" || strings.HasSuffix(condition, "(prefers-color-scheme:dark)")):
	default:
		return &UnsupportedError{Feature: "the CSS rule " + quote(name)}
	}
	for depth := 1; grammar != css.AtRuleGrammar && depth > 0; {
		switch next, _, _ := parser.Next(); {
		case next == css.BeginAtRuleGrammar:
			depth++
		case next == css.EndAtRuleGrammar:
			depth--
		case next == css.ErrorGrammar && !parser.HasParseError():
			return nil
		}
	}
	return nil
}

// readDeclarations reads to the end of a block, and drops what does not parse, as CSS asks.
func readDeclarations(parser *css.Parser) []declaration {
	var declarations []declaration
	for {
		switch grammar, _, name := parser.Next(); {
		case grammar == css.EndRulesetGrammar, grammar == css.ErrorGrammar && !parser.HasParseError():
			return declarations
		case grammar == css.DeclarationGrammar, grammar == css.CustomPropertyGrammar:
			value, important := strings.CutSuffix(joinTokens(parser.Values()), "!important")
			declarations = append(declarations, declaration{string(name), strings.TrimSpace(value), important})
		}
	}
}

func joinTokens(tokens []css.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.Write(token.Data)
	}
	return strings.TrimSpace(text.String())
}
