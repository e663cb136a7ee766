package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const digits = "0123456789"

// inert reports whether node, its children aside, is known to do nothing but
// call programs, and to be read by real shells as the parser reads it. A kind
// of node that is not named here is not inert.
func inert(node syntax.Node, source string) bool {
	after := source[min(node.End().Offset(), uint(len(source))):]
	switch node := node.(type) {
	case *syntax.File, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.Word:
		return true
	case *syntax.Stmt:
		return node.Cmd != nil // zsh runs a program for a bare redirection
	case *syntax.CallExpr:
		return !evaluatesArguments(node)
	case *syntax.Redirect:
		return inertRedirect(node)
	case *syntax.Comment:
		at := node.Pos().Offset()
		return at == 0 || strings.ContainsRune(" \t\n", rune(source[at-1]))
	case *syntax.Lit:
		return node.Value != "$" || !startsWithAny(after, "=~^+#[") // expansions, to zsh
	case *syntax.SglQuoted:
		return !node.Dollar
	case *syntax.DblQuoted:
		return !node.Dollar
	case *syntax.ParamExp:
		return plainVariable(node, textOf(node, source)) && !startsWithAny(after, "[(") // a subscript is arithmetic
	case *syntax.CmdSubst:
		return plainSubstitution(textOf(node, source))
	case *syntax.ProcSubst:
		return plainSubstitution(textOf(node, source))
	}
	return false
}

// plainVariable accepts $name, ${name}, $1 and $?. Other forms can assign or evaluate.
func plainVariable(p *syntax.ParamExp, text string) bool {
	if p.Param == nil {
		return false
	}
	name := p.Param.Value
	return (syntax.ValidName(name) || len(name) == 1 && startsWithAny(name, digits+"?")) && (text == "$"+name || text == "${"+name+"}")
}

// plainSubstitution refuses the forms whose end shells disagree about.
func plainSubstitution(text string) bool {
	if strings.HasPrefix(text, "`") {
		return strings.Count(text, "`") == 2 && !strings.ContainsAny(text, "\n\\'\"#<(")
	}
	return strings.HasSuffix(text, ")") && !strings.Contains(text, "\n") && !strings.Contains(text, "<<")
}

// plainContinuations reports whether backslashes join lines only between words.
func plainContinuations(source string) bool {
	joins := strings.Count(source, "\\\n")
	return joins == 0 || joins == strings.Count(source, " \\\n") && !strings.Contains(source, "#") && !strings.Contains(source, "<<")
}

func inertRedirect(r *syntax.Redirect) bool {
	if r.N != nil && len(r.N.Value) > 1 { // {name}> assigns, and to sh 10> is an argument
		return false
	}
	target, _ := literal(r.Word)
	switch r.Op {
	case syntax.WordHdoc:
		return true
	case syntax.Hdoc, syntax.DashHdoc:
		return syntax.ValidName(target) && len(r.Word.Parts) == 1
	case syntax.DplIn, syntax.DplOut:
		return len(target) == 1 && startsWithAny(target, "012-")
	case syntax.RdrIn, syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
		return target == "/dev/null"
	}
	return false
}

// evaluatesArguments spots harmless-looking builtins asked to set a variable
// or do arithmetic, either of which can run a program: test -v 'a[$(x)]'.
func evaluatesArguments(call *syntax.CallExpr) bool {
	words := leadingLiterals(call)
	if len(words) == 0 {
		return false
	}
	switch words[0] {
	case "test", "[":
		return len(words) < len(call.Args) || slices.Contains(words, "-v") || slices.Contains(words, "-t")
	case "printf":
		return len(words) < 2 || strings.HasPrefix(words[1], "-") || !textFormat(words[1])
	}
	return false
}

// textFormat accepts only %s and %%, and no escape that could spell another.
func textFormat(format string) bool {
	rest := strings.NewReplacer("%%", "", "%s", "", `\n`, "", `\t`, "").Replace(format)
	return !strings.ContainsAny(rest, `%\`)
}

// leadingLiterals returns a call's words up to the first that needs expanding.
func leadingLiterals(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		text, ok := literal(arg)
		if !ok {
			break
		}
		words = append(words, text)
	}
	return words
}

// literal returns the one argument that word becomes, if its text alone decides it.
func literal(word *syntax.Word) (text string, ok bool) {
	if text = word.Lit(); text == "[" || text == "=" {
		return text, true
	}
	var b strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = part.Value, !strings.ContainsAny(part.Value, `*?[{(\$`) && (b.Len() > 0 || !startsWithAny(part.Value, "~="))
		case *syntax.SglQuoted:
			text, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text = (&syntax.Word{Parts: part.Parts}).Lit()
			ok = !part.Dollar && (text != "" || len(part.Parts) == 0) && strings.Count(text, `\`) == strings.Count(text, `\n`)
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		b.WriteString(text)
	}
	return b.String(), true
}

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}

func textOf(node syntax.Node, source string) string {
	end := min(node.End().Offset(), uint(len(source)))
	return source[min(node.Pos().Offset(), end):end]
}
