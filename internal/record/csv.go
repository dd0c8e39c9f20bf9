package record

import (
	"bytes"
	"encoding/csv"
	"strings"
)

// GuardCell keeps text from running as a formula in a spreadsheet, by putting
// an apostrophe before it. Numbers stay as they are.
func GuardCell(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// needsGuard looks past apostrophes so that unguardCell is an exact inverse.
func needsGuard(text string) bool {
	rest := strings.TrimLeft(text, "' ")
	if rest == "" || !strings.ContainsRune("=+-@\t\r", rune(rest[0])) {
		return false
	}
	_, number := Number(rest)
	return !number && rest != "+Inf" && rest != "-Inf"
}

func unguardCell(text string) string {
	if needsGuard(text) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}

// CSV encodes rows with every cell guarded.
func CSV(rows [][]string) []byte {
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	var guarded []string
	for _, row := range rows {
		guarded = guarded[:0]
		for _, cell := range row {
			guarded = append(guarded, GuardCell(cell))
		}
		_ = w.Write(guarded) // A bytes.Buffer takes every write.
	}
	w.Flush()
	return out.Bytes()
}

func parseCSV(content []byte) ([][]string, error) {
	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))).ReadAll()
	for _, row := range rows {
		for i, cell := range row {
			row[i] = unguardCell(cell)
		}
	}
	return rows, err
}
