package matrixfile

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

var little, big = binary.LittleEndian, binary.BigEndian

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pack(order binary.ByteOrder, values any) string {
	return string(must(binary.Append(nil, order, values)))
}

func gzipped(data string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(data))
	w.Close()
	return out.String()
}

func zipped(namesAndContents ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		must(w.Create(namesAndContents[i])).Write([]byte(namesAndContents[i+1]))
	}
	w.Close()
	return out.String()
}

func npyFile(dtype, fortran, shape, body string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, fortran, shape)
	return "\x93NUMPY\x01\x00" + pack(little, uint16(len(header))) + header + body
}

// matWriter follows the layout in MathWorks' "MAT-File Format".
type matWriter struct{ binary.ByteOrder }

func (w matWriter) element(kind uint32, values any) string {
	body := pack(w, values)
	if n := uint32(len(body)); n > 0 && n <= 4 {
		return pack(w, n<<16|kind) + body + strings.Repeat("\x00", 4-len(body))
	}
	return pack(w, []uint32{kind, uint32(len(body))}) + body + strings.Repeat("\x00", -len(body)&7)
}

func (w matWriter) variable(name string, flags uint32, shape []int32, parts ...string) string {
	head := w.element(6, []uint32{flags, 0}) + w.element(5, shape) + w.element(1, []byte(name))
	return w.element(14, []byte(head+strings.Join(parts, "")))
}

func (w matWriter) compressed(variable string) string {
	var out bytes.Buffer
	z := zlib.NewWriter(&out)
	z.Write([]byte(variable))
	z.Close()
	return pack(w, []uint32{15, uint32(out.Len())}) + out.String()
}

func (w matWriter) file(variables ...string) string {
	return fmt.Sprintf("%-124s", "MATLAB 5.0 MAT-file") + pack(w, []uint16{0x100, 'M'<<8 | 'I'}) + strings.Join(variables, "")
}

func (w matWriter) sample() string {
	shape := []int32{2, 3}
	return w.file(
		w.compressed(w.variable("words", 1, []int32{1, 1}, w.variable("", 4, []int32{1, 1}, w.element(4, []uint16{'a'})))),
		w.variable("plain", 6, shape, w.element(9, []float64{1, 0, 0, 5, -3, 0})),
		w.compressed(w.variable("narrow", 6, shape, w.element(3, []int16{1, 0, 0, 5, -3, 0}))),
		w.variable("sp", 5, shape, w.element(5, []int32{0, 1, 0}), w.element(5, []int32{0, 1, 2, 3}), w.element(9, []float64{1, 5, -3})),
		w.variable("z", 6|0x800, []int32{1, 1}, w.element(2, []uint8{1}), w.element(2, []uint8{1})),
	)
}

func TestMAT(t *testing.T) {
	for _, w := range []matWriter{{little}, {big}} {
		for name, want := range map[string]string{
			"plain": "||1 0 -3;0 5 0", "narrow": "||1 0 -3;0 5 0", "sp": "||1 0 -3;0 5 0",
			"": `!several…"plain", "narrow"`, "x": `!no variable "x"`, "words": "!cells", "z": "!complex",
		} {
			checkRead(t, readCase{name: w.String() + " " + name, data: w.sample(), want: want}, name)
		}
	}
	checkRead(t, readCase{name: "HDF5", data: fmt.Sprintf("%-124s\x00\x02IM", "MATLAB 7.3"), want: "!7.3…-v7"}, "")
}

var arrayCases = []readCase{
	{name: "float64", data: npyFile("<f8", "False", "2, 2", pack(little, []float64{1, 2, 3, 4.5})), want: "||1 2;3 4.5"},
	{name: "Fortran, big-endian", data: npyFile(">f4", "True", "2, 3", pack(big, []float32{1, 2, 3, 4, 5, 6})), want: "||1 3 5;2 4 6"},
	{name: "float16", data: npyFile("<f2", "False", "3,", pack(little, []uint16{0x3c00, 0xc100, 0x0200})), want: "||1;-2.5;3.0517578125e-05"},
	{name: "long double", data: npyFile("<f16", "False", "1,", pack(little, []uint64{0xa << 60, 0xc000})), want: "||-2.5"},
	{name: "ARM long double", data: npyFile("<f16", "False", "1,", pack(little, []uint64{0, 0x3fff << 48})), want: "!float64"},
	{name: "uint8", data: npyFile("|u1", "False", "1, 2", "\xff\x01"), want: "||255 1"},
	{name: "int8", data: npyFile("|i1", "False", "1, 2", "\xff\x01"), want: "||-1 1"},
	{name: "int64", data: npyFile(">i8", "False", "1, 2", pack(big, []int64{-7, 1 << 20})), want: "||-7 1.048576e+06"},
	{name: "bool", data: npyFile("|b1", "False", "1, 2", "\x00\x01"), want: "||0 1"},
	{name: "NaN", data: npyFile("<f8", "False", "1, 2", pack(little, []float64{1, math.NaN()})), want: "!row 1, column 2…missing"},
	{name: "objects", data: npyFile("|O", "False", "1,", "x"), want: "!astype"},
	{name: "three axes", data: npyFile("|u1", "False", "1, 1, 2", "ab"), want: "!1×1×2…reshape"},
	{name: "no rows", data: npyFile("<f8", "False", "0, 2", ""), want: "!empty"},
	{name: "NPZ", data: zipped("a.npy", npyFile("|u1", "False", "1, 1", "\x07")), want: "||7"},
	{name: "IDX", data: gzipped("\x00\x00\x08\x03" + pack(big, []uint32{2, 1, 2}) + "\x01\x02\x03\xff"), want: "||1 2;3 255"},
	{name: "IDX of int16", data: "\x00\x00\x0b\x01" + pack(big, uint32(2)) + pack(big, []int16{-300, 2}), want: "||-300;2"},
}

func TestArrays(t *testing.T) {
	checkReads(t, arrayCases)
	two := zipped("a.npy", arrayCases[0].data, "b.npy", arrayCases[1].data)
	checkRead(t, readCase{name: "chosen", data: two, want: arrayCases[1].want}, "b")
	checkRead(t, readCase{name: "not chosen", data: two, want: `!"a", "b"`}, "")
}

const banner = "%%MatrixMarket matrix "

var exchangeCases = []readCase{
	{name: "coordinates", data: banner + "coordinate real general\n% note\n2 3 3\n1 1 1.5\n2 3 4\n1 1 1\n", want: "||2.5 0 0;0 0 4"},
	{name: "pattern", data: banner + "coordinate pattern symmetric\r\n2 2 2\r\n1 1\r\n2 1\r\n", want: "||1 1;1 0"},
	{name: "array", data: banner + "array integer general\n2 2\n1\n2\n3\n4\n", want: "||1 3;2 4"},
	{name: "symmetric", data: banner + "array real symmetric\n2 2\n1\n2\n3\n", want: "||1 2;2 3"},
	{name: "skew", data: banner + "array real skew-symmetric\n3 3\n1\n2\n3\n", want: "||0 -1 -2;1 0 -3;2 3 0"},
	{name: "both triangles", data: banner + "coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n", want: "!line 4…triangle"},
	{name: "entry missing", data: banner + "coordinate real general\n2 2 2\n1 1 1\n", want: "!cut short"},
	{name: "entry outside", data: banner + "coordinate real general\n2 2 1\n0 1 1\n", want: "!line 3…1 to 2"},
	{name: "complex", data: banner + "array complex general\n1 1\n1 2\n", want: "!complex"},
	{name: "votes", data: "# DATA TYPE: soc\n# NUMBER VOTERS: 3\n# ALTERNATIVE NAME 2: tea\n2: 2,3,1\n1: 1,2,3\n", want: "1,tea,3||3 1 2;3 1 2;1 2 3"},
	{name: "votes lost", data: "# DATA TYPE: soc\n# NUMBER VOTERS: 3\n2: 2,3,1\n", want: "!cut short"},
	{name: "ties", data: "# DATA TYPE: toc\n1: {1,2},3\n", want: "!line 2…ties"},
}

func TestMatrixMarketAndPrefLib(t *testing.T) { checkReads(t, exchangeCases) }

func editZip(data, old, edit string) string {
	var entries []string
	for _, entry := range must(zip.NewReader(strings.NewReader(data), int64(len(data)))).File {
		entries = append(entries, entry.Name, strings.Replace(string(must(unpack(entry))), old, edit, 1))
	}
	return zipped(entries...)
}

func workbook(t *testing.T, sheets map[string][][]any) string {
	book := excelize.NewFile()
	for name, rows := range sheets {
		must(book.NewSheet(name))
		for i, row := range rows {
			if err := book.SetSheetRow(name, fmt.Sprint("B", i+2), &row); err != nil {
				t.Fatal(err)
			}
		}
		book.SetCellStyle(name, "D5", "D6", must(book.NewStyle(&excelize.Style{NumFmt: 9}))) // Shown as whole percent.
	}
	return must(book.WriteToBuffer()).String()
}

func TestWorkbook(t *testing.T) {
	survey := [][]any{{"Spring survey"}, {}, {nil, "a", "b\n\"c\""}, {"p", 1, 0.12345}, {"q", "3", 4}}
	const want = `a,b "c"|p,q|1 0.12345;3 4`
	checkRead(t, readCase{name: "one sheet in use", data: workbook(t, map[string][][]any{"survey": survey}), want: want}, "")

	day := time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC)
	data := workbook(t, map[string][][]any{
		"survey": survey,
		"gap":    {{"a", "b"}, {1, 2}, {3}},
		"dates":  {{"a", "day"}, {1, day}, {3, day}},
	})
	for name, want := range map[string]string{
		"survey": want, "": "!several sheets", "other": `!no sheet "other"`,
		"gap": "!row 2, column 2…line 4…missing", "dates": "!row 1, column 2…not a number",
	} {
		checkRead(t, readCase{name: name, data: data, want: want}, name)
	}
}

func TestWorkbookWithABrokenSheetIsRefused(t *testing.T) {
	data := workbook(t, map[string][][]any{"s": {{1, 2}, {3, 4}, {5, 6}}})
	for _, fault := range []string{`<<row r="4"`, `<row r="2000000000"`} {
		checkRead(t, readCase{name: fault, data: editZip(data, `<row r="4"`, fault), want: "!corrupt"}, "")
	}
}

func TestTruncatedBinaryFilesAreRefused(t *testing.T) {
	w := matWriter{little}
	files := []string{
		w.file(w.compressed(w.variable("x", 6, []int32{1, 2}, w.element(9, []float64{1, 2})))),
		arrayCases[0].data, zipped("a.npy", arrayCases[0].data), gzipped("1,2\n3,4\n"),
	}
	for _, file := range files {
		must(readBytes(file, "", Options{}))
		for n := len("MATLAB 5.0 M"); n < len(file); n++ { // Any shorter, a MAT-file is a row of text.
			if table, err := readBytes(file[:n], "", Options{}); err == nil {
				t.Errorf("%q was read as %s", file[:n], show(table))
			}
		}
	}
}

func TestOversizedFilesAreRefusedInLittleMemory(t *testing.T) {
	w := matWriter{little}
	zeros := strings.Repeat("\x00", freeBytes+1<<20)
	bomb := zipped("xl/a.xml", zeros)
	for _, c := range []readCase{
		{name: "NPY shape", data: npyFile("<f8", "False", "4000000000, 4000000000", ""), want: "!limit"},
		{name: "NPY within the limit", data: npyFile("<f8", "False", "16000, 16000", ""), want: "!cut short"},
		{name: "NPY header", data: "\x93NUMPY\x02\x00\xff\xff\xff\xff{", want: "!cut short"},
		{name: "IDX", data: "\x00\x00\x08\x02" + pack(big, []uint32{16000, 16000}), want: "!cut short"},
		{name: "MAT", data: w.file(w.variable("x", 6, []int32{16000, 16000}, w.element(2, []uint8{1}))), want: "!cut short"},
		{name: "sparse MAT", want: "!limit", data: w.file(w.variable("x", 5, []int32{1 << 28, 1},
			w.element(5, []int32{0}), w.element(5, []int32{0, 1}), w.element(9, []float64{1})))},
		{name: "Matrix Market", data: banner + "coordinate real general\n16000 16000 1\n1 1 1\n", want: "!limit"},
		{name: "tall Matrix Market", data: banner + "coordinate real general\n30000000 1 1\n1 1 1\n", want: "!limit"},
		{name: "tall PrefLib", data: "# DATA TYPE: soc\n10000000: 1,2\n", want: "!limit"},
		{name: "PrefLib", data: "# DATA TYPE: soc\n100000000: 1,2\n", want: "!limit"},
		{name: "wide top, long tail", data: strings.Repeat(strings.Repeat("1,", 5000)+"1\n", 5) + strings.Repeat("1\n", 50000), want: "!line 6"},
		{name: "gzip bomb", data: strings.Repeat(gzipped(zeros[:1<<20]), 4000), want: "!limit"},
		{name: "zip bomb", data: bomb, want: "!limit"},
		{name: "MAT bomb", data: w.file(w.compressed(w.variable("x", 6, []int32{1, 1}) + zeros)), want: "!limit"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		checkRead(t, c, "")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 6*freeBytes {
			t.Errorf("%s: allocated %d MiB", c.name, used>>20)
		}
	}
}

func TestSpecNamesAFileAndAPart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.mat")
	if err := os.WriteFile(path, []byte(matWriter{little}.sample()), 0o600); err != nil {
		t.Fatal(err)
	}
	checkOutcome(t, "variable", show(must(Read(t.Context(), path+":sp", Options{}))), nil, "||1 0 -3;0 5 0")
	_, err := Read(t.Context(), path+".absent", Options{})
	checkOutcome(t, "absent", "", err, "!m.mat.absent: ")
	checkRead(t, readCase{name: "part of text", data: "1,2\n", want: "!named parts"}, "x")
}

func TestUncalculatedFormulasAreRefused(t *testing.T) {
	data := workbook(t, map[string][][]any{"s": {{1, 2}, {3, 4}}})
	checkRead(t, readCase{name: "as openpyxl saves it", data: editZip(data, "<v>4</v>", "<f>2*C2</f><v />"), want: "!C3…never calculated"}, "")
}

func TestPiecesOfASparseMatrixAreNotOffered(t *testing.T) {
	checkRead(t, readCase{name: "save_npz", data: zipped("data.npy", "", "format.npy", "", "shape.npy", ""), want: "!SciPy…mmwrite"}, "")
}
