package userio

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Printable quotes text that would otherwise act on a terminal.
func Printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// Place names entry i for a message, counting from 1.
func (s Side) Place(i int) string {
	if s.Names == nil {
		return fmt.Sprintf("%s %d", s.Noun, i+1)
	}
	return fmt.Sprintf("%s %d (%.40q)", s.Noun, i+1, s.Names[i])
}

// Name is entry i's name for the terminal, or its place if it has none.
func (s Side) Name(i int) string {
	if s.Names == nil || s.Names[i] == "" {
		return fmt.Sprintf("%s %d", s.Noun, i+1)
	}
	return Printable(fmt.Sprintf("%.60s", s.Names[i]))
}

// List names the first few of the entries for the terminal.
func (s Side) List(indices []int) string {
	const most = 8
	var names []string
	for _, i := range indices[:min(len(indices), most)] {
		names = append(names, s.Name(i))
	}
	if len(indices) > most {
		names = append(names, fmt.Sprintf("and %d more", len(indices)-most))
	}
	return strings.Join(names, ", ")
}

// Text is entry i's name as the file has it, or "" if it has none.
func (s Side) Text(i int) string {
	if s.Names == nil {
		return ""
	}
	return s.Names[i]
}

// Count writes a number of things, such as "1 row" or "3 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
