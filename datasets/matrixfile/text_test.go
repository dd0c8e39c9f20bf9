package matrixfile

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readBytes(data, part string, opt Options) (Table, error) {
	opt.Stdin = strings.NewReader(data)
	return Read(context.Background(), strings.TrimSuffix("-:"+part, ":"), opt)
}

// show spells a table as "columns|rows|values", with a semicolon between rows.
func show(t Table) string {
	var rows []string
	for i := range t.Rows().Len {
		rows = append(rows, strings.Trim(fmt.Sprint(t.Data.RawRowView(i)), "[]"))
	}
	return strings.Join(t.ColNames, ",") + "|" + strings.Join(t.RowNames, ",") + "|" + strings.Join(rows, ";")
}

// A readCase wants a table as show spells it, or "!" and words of the error split by "…".
type readCase struct {
	name, data, want string
	opt              Options
}

func checkOutcome(t *testing.T, name, got string, err error, want string) {
	t.Helper()
	words, wantError := strings.CutPrefix(want, "!")
	switch {
	case err != nil && !wantError:
		t.Errorf("%s: %v", name, err)
	case err == nil && got != want:
		t.Errorf("%s: got %.200q, want %q", name, got, want)
	case err != nil:
		for word := range strings.SplitSeq(words, "…") {
			if !strings.Contains(err.Error(), word) {
				t.Errorf("%s: error %q lacks %q", name, err, word)
			}
		}
	}
}

func checkRead(t *testing.T, c readCase, part string) {
	t.Helper()
	table, err := readBytes(c.data, part, c.opt)
	got := ""
	if err == nil {
		got = show(table)
	}
	checkOutcome(t, c.name, got, err, c.want)
}

func checkReads(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		checkRead(t, c, "")
	}
}

func TestEveryWayOfSavingGivesTheSameTable(t *testing.T) {
	values := [][]string{{"1.5", "2", "-3"}, {"4", "5e-07", "7"}, {"0", "9", "2.25"}}
	for _, delimiter := range []string{",", ";", "\t", " ", "   ", ", ", "|"} {
		for form := range 1 << 9 {
			has := func(bit int) bool { return form>>bit&1 == 1 }
			header, names, comma, quoted, title, gaps, windows, trailing, noCorner := has(0), has(1), has(2), has(3), has(4), has(5), has(6), has(7), has(8)
			blanks := strings.TrimSpace(delimiter) == "" && delimiter != "\t"
			if comma && delimiter[0] == ',' && !quoted || noCorner && (!header || !names || trailing) {
				continue
			}
			var lines []string
			add := func(cells ...string) {
				if quoted {
					for j := range cells {
						cells[j] = `"` + cells[j] + `"`
					}
				}
				if trailing {
					cells = append(cells, "")
				}
				lines = append(lines, strings.Join(cells, delimiter))
			}
			if title {
				lines = append(lines, "Results of the spring survey", "")
			}
			want := "|"
			if header {
				if want = "a,b,c|"; names && !noCorner && (!blanks || quoted) {
					add("", "a", "b", "c")
				} else {
					add("a", "b", "c")
				}
			}
			for i, row := range values {
				row = slices.Clone(row)
				for j := range row {
					if comma {
						row[j] = strings.Replace(row[j], ".", ",", 1)
					}
				}
				if names {
					row = slices.Insert(row, 0, "pqr"[i:i+1])
				}
				if add(row...); gaps {
					lines = append(lines, "", delimiter+delimiter)
				}
			}
			if names {
				want += "p,q,r"
			}
			text := strings.Join(lines, "\n")
			if windows {
				text = "\ufeff" + strings.Join(lines, "\r\n") + "\r\n"
			}
			checkRead(t, readCase{name: strconv.Quote(text), data: text, want: want + "|1.5 2 -3;4 5e-07 7;0 9 2.25"}, "")
			if t.Failed() {
				return
			}
		}
	}
}

func TestTextAsProgramsWriteIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("größe\tb\r\n1\t2\r\n")
	if err != nil {
		t.Fatal(err)
	}
	checkReads(t, []readCase{
		{name: "small counting row", data: "1,2,3\n4,5,7\n0,9,2\n", want: "||1 2 3;4 5 7;0 9 2"},
		{name: "small counting column", data: "0,0,3\n1,2,2\n2,0,1\n", want: "||0 0 3;1 2 2;2 0 1"},
		{name: "two columns of digits", data: "1,2\n1,2\n", want: "||1 2;1 2"},
		{name: "one row", data: "1,2,3,4,5,6", want: "||1 2 3 4 5 6"},
		{name: "one column", data: "1\n2\n3\n4\n5\n6\n", want: "||1;2;3;4;5;6"},
		{name: "one cell", data: "7", want: "||7"},
		{name: "one named column", data: "body mass\n1.5\n2\n", want: "body mass||1.5;2"},
		{name: "pandas", data: ",0,1\n0,5,6\n1,7,8\n", want: "0,1|0,1|5 6;7 8"},
		{name: "pandas series", data: ",0\n0,5\n1,7\n", want: "0|0,1|5;7"},
		{name: "pandas with spaces", data: " 0 1\n0 5 6\n1 7 8\n", want: "0,1|0,1|5 6;7 8"},
		{name: "pandas, shuffled", data: ",a,b\n7,5,6\n3,7,8\n", want: "a,b|7,3|5 6;7 8"},
		{name: "pandas, years and ids", data: ",2001,2002,2003,2004,2005\n14,.5,.1,.2,.4,1\n", want: "2001,2002,2003,2004,2005|14|0.5 0.1 0.2 0.4 1"},
		{name: "pandas, saved twice", data: ",Unnamed: 0,a\n0,0,5\n1,1,7\n", want: "a|0,1|5;7"},
		{name: "pandas, index kept", data: "Unnamed: 0,a\n0,5\n1,7\n", want: "a|0,1|5;7"},
		{name: "booleans", data: "a,b\nTrue,2\nFalse,3\n", want: "a,b||1 2;0 3"},
		{name: "write.table", data: "\"V1\" \"V2\"\n\"4\" 5 6\n\"9\" 7 8\n", want: "V1,V2|4,9|5 6;7 8"},
		{name: "write.table, no header", data: "\"1\" 5 6\n\"2\" 7 8\n", want: "|1,2|5 6;7 8"},
		{name: "quoted years", data: "\"2001\",\"2005\"\n5,6\n7,8\n", want: "2001,2005||5 6;7 8"},
		{name: "savetxt", data: "# made today\n# a b\n1.000000000000000000e+00 2.500000000000000000e-01\n# end\n", want: "a,b||1 0.25"},
		{name: "comments", data: "#first\n1,2,3\n#second\n4,5,6\n", want: "||1 2 3;4 5 6"},
		{name: "# in names", data: "#,a\n#1,2\n#2,3\n", want: "a|#1,#2|2;3"},
		{name: "sep line", data: "sep=:\na:b\n1:2\n", want: "a,b||1 2"},
		{name: "UTF-16", data: utf16, want: "größe,b||1 2"},
		{name: "Windows-1252", data: "gr\xf6\xdfe\n1\n", opt: Options{Encoding: "windows-1252"}, want: "größe||1"},
		{name: "old Mac", data: "a,b\r1,2\r3,4\r", want: "a,b||1 2;3 4"},
		{name: "gzip", data: gzipped("a,b\n1,2\n"), want: "a,b||1 2"},
		{name: "padded title, margin", data: "Survey;;;\n;;;\n;a;b;\n;1,5;2;\n;3;4;\n", want: "a,b||1.5 2;3 4"},
		{name: "title with numbers", data: "Survey, 2020\nby,me\na,b,c,d\n1,2,3,4\n5,6,7,8\n", want: "a,b,c,d||1 2 3 4;5 6 7 8"},
		{name: "quotes in names", data: "\"a, \"\"b\"\"\",\"c\nd\",5\" disk\n1,2,3\n", want: "a, \"b\",c\nd,5\" disk||1 2 3"},
		{name: "delimiters in names", data: "id,v\ng|1,2\ng|2,3\n", want: "v|g|1,g|2|2;3"},
		{name: "spaces in names", data: "cell 1,5\ncell 2,6\n", want: "|cell 1,cell 2|5;6"},
		{name: "thousands", data: "1.234,5;2\n1.000;−3\n", want: "||1234.5 2;1000 -3"},
		{name: "quoted thousands", data: "\"1,234\",2.5\n3,4\n", want: "||1234 2.5;3 4"},
		{name: "row of sums", data: "p,1,2\nq,3,4\nTotal,4,6\n", want: "|p,q|1 2;3 4"},
		{name: "both margins", data: ",a,b,All\np,1,2,3\nq,3,4,7\nAll,4,6,10\n", want: "a,b|p,q|1 2;3 4"},
		{name: "a feature of sums", data: "a,b,total\n1,2,3\n3,4,7\n", want: "a,b,total||1 2 3;3 4 7"},
		{name: "a sample of sums, transposed", data: "a,b,total\n1,2,3\n3,4,7\n", opt: Options{Transpose: true}, want: "|a,b|1 3;2 4"},
		{name: "footnote", data: ",a,b\np,1,2\nq,3,4\n,,\nSource: lab book,,\n", want: "a,b|p,q|1 2;3 4"},
		{name: "quoted # name", data: ",a\n\"# of visits\",1\nq,3\n", want: "a|# of visits,q|1;3"},
		{name: "an index that is measured", data: "a,index\n1,2.5\n3,4\n", want: "a,index||1 2.5;3 4"},
		{name: "even steps in every row", data: "0.1,0.2,0.3,0.4,0.5\n0.6,0.7,0.8,0.9,1\n", want: "||0.1 0.2 0.3 0.4 0.5;0.6 0.7 0.8 0.9 1"},
		{name: "a firm called Total", data: "p,1,2\nq,3,4\nTotal,4,7\n", want: "|p,q,Total|1 2;3 4;4 7"},
		{name: "remarks", data: "id,a,note\n7,2,ok\n3,4,\n", opt: Options{SkipColumns: []string{"note", "1"}}, want: "a||2;4"},
		{name: "mark settled late", data: "1,234;2\n3;0,5\n", want: "||1.234 2;3 0.5"},
	})
}

func TestAmbiguousTextNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		data, message string
		settled       Options
		want          string
	}{
		{"0,1,2,3,4\n5,3,1,1,2\n", "line 1…0,1,2,3,4…--header-x", Options{Header: Yes}, "0,1,2,3,4||5 3 1 1 2"},
		{"0,1,2,3,4\n5,3,1,1,2\n", "--header-x no", Options{Header: No}, "||0 1 2 3 4;5 3 1 1 2"},
		{"0,9\n1,7\n2,7\n3,1\n4,2\n", "--row-names-x", Options{RowNames: Yes}, "|0,1,2,3,4|9;7;7;1;2"},
		{"id,a\n17,9\n12,7\n", "line 2…\"17\"…--row-names-x", Options{RowNames: No}, "id,a||17 9;12 7"},
		{"country,2019,2020\nFR,1,2\nDE,3,4\n", "--header-x", Options{Header: Yes}, "2019,2020|FR,DE|1 2;3 4"},
		{"nm,400,450\ns1,1,2\ns2,3,4\n", "--header-x", Options{Header: Yes}, "400,450|s1,s2|1 2;3 4"},
		{"pet,10,20,40\ncat,4.5,5.1,7.2\n", "--header-x", Options{Header: Yes}, "10,20,40|cat|4.5 5.1 7.2"},
		{"400,410,420,430,440\n0.5,0.1,0.2,1,0.3\n", "--header-x", Options{Header: Yes}, "400,410,420,430,440||0.5 0.1 0.2 1 0.3"},
		{",2,3\n4,5,7\n0,9,2\n", "row 1, column 1…--header-x", Options{Header: No, Fill: "0"}, "||0 2 3;4 5 7;0 9 2"},
		{"Survey\n5,6.5\n3,7\n", "--row-names-x", Options{RowNames: No}, "||5 6.5;3 7"},
		{"1,234;2\n3;4\n", "line 1…1,234…--decimal", Options{Decimal: "comma"}, "||1.234 2;3 4"},
		{"1;2\n1.234;4\n", "line 2…1.234…--decimal", Options{Decimal: "."}, "||1 2;1.234 4"},
		{"w\n1,5\n2,25\n", "line 2…1,5…--decimal", Options{Decimal: ","}, "w||1.5;2.25"},
		{"1,05\n2,25\n", "--delimiter", Options{Delimiter: "comma"}, "||1 5;2 25"},
		{"0.5,1,1.5,2,2.5\n0.5,0.1,0.2,1,0.3\n", "--header-x", Options{Header: Yes}, "0.5,1,1.5,2,2.5||0.5 0.1 0.2 1 0.3"},
		{"who,10,20,5,7,1\nann,0.5,0.1,0.2,1,0.3\n", "--header-x", Options{Header: Yes}, "10,20,5,7,1|ann|0.5 0.1 0.2 1 0.3"},
		{"1 2\n1 5 6\n2 7 8\n", "line 1…--header-x yes", Options{Header: Yes}, "1,2|1,2|5 6;7 8"},
		{",A,A\n,1,2\np,5,6\n", "line 2…second line…--header-x yes", Options{Header: Yes}, "A,A|,p|1 2;5 6"},
		{"A,A\n1,2\n5.5,6.5\n", "line 2…second line", Options{Header: Yes}, "A,A||1 2;5.5 6.5"},
		{"2,.5\n3,.1\n7,.2\n8,.1\n11,.4\n", "--row-names-x", Options{RowNames: Yes}, "|2,3,7,8,11|0.5;0.1;0.2;0.1;0.4"},
		{"3,.5\n0,.1\n4,.2\n1,.1\n2,.4\n", "--row-names-x", Options{RowNames: Yes}, "|3,0,4,1,2|0.5;0.1;0.2;0.1;0.4"},
		{"tube,a\n014,9\n003,7\n", "--row-names-x", Options{RowNames: Yes}, "a|014,003|9;7"},
		{"patient,a\n14,9\n3,7\n", "--row-names-x", Options{RowNames: Yes}, "a|14,3|9;7"},
		{",,a\nA,1,9\nA,2,7\n", "column 2…--skip-columns-x 2", Options{SkipColumns: []string{"2"}}, "a|A,A|9;7"},
		{",id,a\n0,17,9\n1,12,7\n", "\"id\"…--row-names-x yes", Options{RowNames: Yes}, "id,a|0,1|17 9;12 7"},
		{"a,user_id\n9,17\n7,12\n", "\"user_id\"…--row-names-x no", Options{RowNames: No}, "a,user_id||9 17;7 12"},
		{"1:2\n3:4\n", "--delimiter", Options{Delimiter: ":"}, "||1 2;3 4"},
		{"a,b\n1,\n2,4\nNA,8\n", "row 1, column 2 (\"b\"), on line 2…--fill", Options{Fill: "mean"}, "a,b||1 6;2 4;1.5 8"},
		{"1,2,cat\n3,4,dog\n", "row 1, column 3…--label-column-x 3", Options{LabelColumn: "3"}, "||1 2;3 4"},
		{"1,inf\n3,4\n", "row 1, column 2…finite", Options{AllowInf: true}, "||1 +Inf;3 4"},
	} {
		checkReads(t, []readCase{
			{name: c.data, data: c.data, opt: Options{Suffix: "-x"}, want: "!standard input: …" + c.message},
			{name: c.data + " settled", data: c.data, opt: c.settled, want: c.want},
		})
	}
}

func TestBadTextIsRefused(t *testing.T) {
	checkReads(t, []readCase{
		{name: "empty", want: "!empty"},
		{name: "only a header", data: "a,b\n", want: "!empty"},
		{name: "short row", data: "1,2,3\n4,5\n6,7,8\n", want: "!line 2…2 columns…3"},
		{name: "short first row", data: "1,2\n3,4,5\n6,7,8\n", want: "!line 1"},
		{name: "short first named row", data: "r1,1\nr2,4,5,1\nr3,7,8,1\n", want: "!line 1"},
		{name: "long row", data: "1,2,3\n4,5,6,7\n6,7,8\n", want: "!line 2…4 columns"},
		{name: "long header", data: "a,b,c,d\n4,5,6\n6,7,8\n", want: "!line 1"},
		{name: "a name like a comment", data: ",a,b\np,1,2\n# of visits,3,4\nq,5,6\n", want: "!line 3…comment…quotes"},
		{name: "two lines of names", data: ",A,A\n,x,y\np,1,2\n", want: "!line 2…header"},
		{name: "open quote", data: "1,2\n3,\"4\n5,6\n", want: "!line 2…quote"},
		{name: "mixed marks", data: "1,5;2\n3.5;4\n", want: "!row 2, column 1…decimal mark"},
		{name: "percentages", data: "a,b\n5%,1\n6%,2\n", want: "!row 1, column 1…5%"},
		{name: "overflow", data: "1,2\n3,1e999\n", want: "!row 2, column 2"},
		{name: "hexadecimal", data: "1,2\n3,0x10\n", want: "!row 2, column 2"},
		{name: "gap in one column", data: "a\n1\n\"\"\n2\n", want: "!row 2, column 1…missing"},
		{name: "empty first named row", data: "r1,,\nr2,1,2\nr3,3,4\n", want: "!row 1…missing"},
		{name: "-inf in a prior", data: "1,-inf\n", opt: Options{AllowInf: true}, want: "!finite"},
		{name: "no mean", data: "a,b\n1,NA\n", opt: Options{Fill: "mean"}, want: "!column 2 (\"b\")…mean"},
		{name: "not UTF-8", data: "a\n\xf6\n", want: "!line 2…--encoding"},
		{name: "binary", data: "\x01\x00\x02", want: "!neither text"},
		{name: "unknown label column", data: "a,b\n1,2\n", opt: Options{LabelColumn: "c"}, want: `!"c"…"a", "b"`},
		{name: "bad fill", data: "1", opt: Options{Fill: "nan"}, want: "!--fill"},
		{name: "bad delimiter", data: "1", opt: Options{Delimiter: "tabs"}, want: "!--delimiter"},
	})
}

// A bad cell must never turn its row into a header or its column into names.
func TestOneBadCellIsNeverReadAsSomethingElse(t *testing.T) {
	for _, delimiter := range []string{",", ";", "\t"} {
		for _, bad := range []string{"", "NaN", "inf", "oops", "1.2.3"} {
			for form := range 4 * 9 {
				rows := [][]string{{"1", "2", "3"}, {"4", "5", "7"}, {"0", "9", "2"}}
				rows[form%9/3][form%3] = bad
				header, names := form/9&1 == 1, form/9&2 == 2
				if header {
					rows = slices.Insert(rows, 0, []string{"a", "b", "c"})
				}
				var text string
				for i, row := range rows {
					if names {
						text += "stuv"[i:i+1] + delimiter
					}
					text += strings.Join(row, delimiter) + "\n"
				}
				checkRead(t, readCase{name: strconv.Quote(text), data: text, want: fmt.Sprintf("!row %d…column ", form%9/3+1)}, "")
			}
		}
	}
}

func TestLabelColumnAndTranspose(t *testing.T) {
	table, err := readBytes("id,kind,a\np,1.0,5\nq,?,6\nr,dog,7\n", "", Options{LabelColumn: "kind"})
	if err != nil || show(table) != "a|p,q,r|5;6;7" || !slices.Equal(table.Labels, []string{"1", "", "dog"}) {
		t.Errorf("got %+v, %v", table, err)
	}
	table, err = readBytes("Title\n,a,b,c\np,1,,5\nq,3,4,6\n", "", Options{Transpose: true, Fill: "mean"})
	if err != nil || show(table) != "p,q|a,b,c|1 3;3 4;5 6" {
		t.Fatalf("got %+v, %v", table, err)
	}
	const want = `3×2, column names from "p", row names from "a", title skipped up to line 1, transposed, missing cells filled: 1`
	if got := table.Describe(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLargeFileIsExactAndReportsItsFirstFault(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const rows, cols = 2000, 100
	want := make([]float64, rows*cols)
	var text []byte
	for k := range want {
		want[k] = rng.NormFloat64() * math.Pow(10, float64(rng.IntN(40)-20))
		if k%2 == 0 {
			text = strconv.AppendFloat(text, want[k], "gf"[k/2%2], -1, 64)
		} else {
			text = strconv.AppendFloat(text, want[k], 'e', 18, 64)
		}
		text = append(text, ",\n"[k%cols/(cols-1)])
	}
	table, err := readBytes(string(text), "", Options{})
	if err != nil || !slices.Equal(table.Data.RawMatrix().Data, want) {
		t.Fatalf("values differ from those written; error: %v", err)
	}
	lines := bytes.Split(text, []byte("\n"))
	lines[700][len(lines[700])-1], lines[1900][len(lines[1900])-1] = 'x', 'x'
	checkRead(t, readCase{name: "two faults", data: string(text), want: "!row 701, column 100"}, "")
}

func BenchmarkReadCSV(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for k := range 3000 * 784 {
		text = append(strconv.AppendFloat(text, rng.Float64(), 'g', -1, 64), ",\n"[k%784/783])
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s, err := newSheet(string(text))
		if err == nil {
			_, err = s.table(b.Context(), Options{})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
