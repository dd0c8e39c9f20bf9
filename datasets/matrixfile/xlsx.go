package matrixfile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// shownAsDate matches how a cell with a date or time format is displayed.
var shownAsDate = pattern(`(?i)\d[-/:年]\d|\d\.\d\d?\.\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)

// bareFormula matches a formula with no result, as libraries such as openpyxl save it.
var bareFormula = pattern(`<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>`)

// verifyWorkbook checks checksums and XML syntax, because excelize takes a fault
// in a sheet for the end of its rows. It returns each sheet's first bare formula.
func verifyWorkbook(archive *zip.Reader) (uncalculated []string, _ error) {
	for _, entry := range archive.File {
		if !strings.HasPrefix(entry.Name, "xl/") || !strings.HasSuffix(entry.Name, ".xml") {
			continue
		}
		data, err := unpack(entry)
		if err == nil {
			err = xml.Unmarshal(data, new(struct{}))
		}
		if err != nil {
			return nil, fmt.Errorf("%.60q: %w", entry.Name, err)
		}
		if !bytes.Contains(data, []byte("<f>")) {
			continue
		}
		if match := bareFormula().FindSubmatch(data); match != nil {
			uncalculated = append(uncalculated, string(match[1]))
		}
	}
	return uncalculated, nil
}

// readWorkbook reads the named sheet, or the only visible one with any cells.
func readWorkbook(data []byte, name string, uncalculated []string) (_ *sheet, err error) {
	defer func() {
		if cause := recover(); cause != nil { // excelize panics on some malformed XML.
			err = fmt.Errorf("%w: %v", errTruncated, cause)
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, fmt.Errorf("%w: %v", errTruncated, err)
	}
	defer book.Close()
	names := book.GetSheetList()
	if name == "" && len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return !inUse(book, name) })
	}
	i, err := choose("sheet", name, names)
	if err != nil {
		return nil, err
	}
	for _, place := range uncalculated {
		formula, _ := book.GetCellFormula(names[i], place)
		if value, _ := book.GetCellValue(names[i], place); formula != "" && value == "" {
			return nil, fmt.Errorf("cell %s has a formula that was never calculated; open the workbook in a spreadsheet and save it", place)
		}
	}
	text, err := sheetText(book, names[i], len(data))
	if err != nil {
		return nil, err
	}
	s, err := newSheet(text)
	if err == nil {
		s.delimiter, s.mark = '\t', '.'
	}
	return s, err
}

func inUse(book *excelize.File, name string) bool {
	rows, err := book.Rows(name)
	if visible, _ := book.GetSheetVisible(name); err != nil || !visible {
		return false
	}
	defer rows.Close()
	for rows.Next() {
		if cells, err := rows.Columns(); len(cells) > 0 || err != nil {
			return true
		}
	}
	return rows.Error() != nil
}

// sheetText writes a sheet as tab-separated text, a line per row. Numbers keep
// their stored precision. Dates, stored as numbers too, are written as shown so
// that they are not taken for data.
func sheetText(book *excelize.File, name string, fileSize int) (string, error) {
	stored, err := book.Rows(name)
	if err != nil {
		return "", err
	}
	defer stored.Close()
	shown, err := book.Rows(name)
	if err != nil {
		return "", err
	}
	defer shown.Close()

	var lines []string
	width, filledRows, size, hasDates := 0, 0, 0, false
	for stored.Next() {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return "", fmt.Errorf("%w: %v", errTruncated, err)
		}
		if len(cells) > 0 {
			filledRows++
		}
		for _, text := range cells { // Any number of cells may share one long string.
			size += len(text)
		}
		width = max(width, len(cells))
		if err := checkUnpacked(int64(size+filledRows*width), int64(fileSize)); err != nil {
			return "", err
		}
		// Formatting is slow, so it goes past the first rows only if they hold dates.
		if (filledRows < sampleSize || hasDates) && shown.Next() {
			formatted, _ := shown.Columns()
			for j, text := range formatted[:min(len(formatted), len(cells))] {
				if text != cells[j] && shownAsDate().MatchString(text) {
					cells[j], hasDates = text, true
				}
			}
		}
		if lines = append(lines, joinCells(cells)); len(lines) > excelize.TotalRows {
			return "", errTruncated
		}
	}
	if err := stored.Error(); err != nil {
		return "", fmt.Errorf("%w: %v", errTruncated, err)
	}
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(line)
			text.WriteString(strings.Repeat("\t", width-1-strings.Count(line, "\t")))
		}
		text.WriteByte('\n')
	}
	return text.String(), nil
}

var cellEscaper = strings.NewReplacer("\t", " ", "\r", "", "\n", " ", `"`, `""`)

func joinCells(cells []string) string {
	for j, text := range cells {
		if strings.ContainsAny(text, "\t\r\n\"#") {
			cells[j] = `"` + cellEscaper.Replace(text) + `"`
		}
	}
	return strings.Join(cells, "\t")
}
