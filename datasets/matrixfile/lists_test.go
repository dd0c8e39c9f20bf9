package matrixfile

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

var (
	threeNamed   = Axis{3, []string{"p", "q", "r"}}
	threeUnnamed = Axis{Len: 3}
)

func fromText(text string) Options { return Options{Stdin: strings.NewReader(text)} }

func TestWeights(t *testing.T) {
	const want = "[0.5 0.25 2]"
	for _, c := range []struct {
		axis       Axis
		text, want string
	}{
		{threeUnnamed, "0.5\n0.25\n2\n", want},
		{threeUnnamed, "0.5,0.25,2", want},
		{threeUnnamed, "0.5 0.25 2\n", want},
		{threeUnnamed, "0,5;0,25;2", want},
		{threeUnnamed, "0,5\n0,25\n2\n", want},
		{threeUnnamed, "weight\r\n0,5\r\n0,25\r\n2,0\r\n", want},
		{threeUnnamed, "my weight\n0.5\n0.25\n2\n", want},
		{threeUnnamed, ",0\n0,0.5\n1,0.25\n2,2\n", want},
		{threeUnnamed, "0,5\n1,7\n2,2\n", "[5 7 2]"},
		{threeUnnamed, "\"x\"\n\"1\" 0.5\n\"2\" 0.25\n\"3\" 2\n", want},
		{threeUnnamed, npyFile("<f8", "False", "1, 3", pack(little, []float64{0.5, 0.25, 2})), want},
		{threeUnnamed, "Survey\n\nname,w\na,0.5\nb,0.25\nc,2\n", want},
		{threeNamed, "name,w\nr,2\np,0.5\nq,0.25\n", want},
		{threeNamed, "w,name\n2,r\n0.5,p\n0.25,q\n", want},
		{threeNamed, "name,age,weight\nr,9,2\np,8,0.5\nq,7,0.25\n", want},
		{threeNamed, "name,w\nr,about 2\np,0.5\nq,0.25\n", `!"about 2"`},
		{threeNamed, "r,p,q\n2,0.5,0.25\n", want},
		{threeNamed, "0,0.5\n1,0.25\n2,2\n", want},
		{Axis{2, []string{"p", "q"}}, "q,p\n1,3\n", "[3 1]"},
		{Axis{2, []string{"p", "q"}}, "q,1\np,3\n", "[3 1]"},
		{Axis{Len: 2}, "1,3\n", "[1 3]"},
		{threeNamed, "r,2\np,0.5\ns,1\n", `!"s" is unknown`},
		{threeNamed, "r,2\np,0.5\np,1\n", `!"p" is listed twice`},
		{threeUnnamed, "1\n2\n", "!2 entries…needs 3"},
		{threeUnnamed, "1,2", "!2 entries…needs 3"},
		{threeUnnamed, "0\n1\n2\n3\n", "!4 entries…heading"},
		{threeUnnamed, "1\nNaN\n3\n", "!weight 2"},
		{threeUnnamed, "1,2,3\n4,5,6\n7,8,9\n", "!3 columns"},
		{threeUnnamed, "1,5,3\n4,5,6\n", "!neither names"},
		{threeUnnamed, "0.5,2\n0.5,5\n0.1,8\n", "!2 columns"},
	} {
		got, err := ReadWeights("-", c.axis, fromText(c.text))
		checkOutcome(t, strconv.Quote(c.text), fmt.Sprint(got), err, c.want)
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		axis       Axis
		text, want string
	}{
		{threeUnnamed, "cat\n?\ndog\n", "cat||dog"},
		{threeUnnamed, "\ufefflabel\r\ncat\r\nNA\r\n\"NA\"\r\n\r\n", "cat||NA"},
		{threeUnnamed, "class 1\nclass 2\nT cell\n", "class 1|class 2|T cell"},
		{threeNamed, "class 1\n?\nclass 2\n", "class 1||class 2"},
		{threeUnnamed, "T, naive\nT, memory\nB, naive\n", "T, naive|T, memory|B, naive"},
		{threeUnnamed, "T, naive\n?\nB\n", "T, naive||B"},
		{threeUnnamed, "digit\n1.0\n\"\"\n2.000000000000000000e+00\n", "1||2"},
		{threeUnnamed, "1.10\n1.1\n01\n", "1.10|1.1|01"},
		{threeUnnamed, ",0\n0,cat\n1,\n2,dog\n", "cat||dog"},
		{threeUnnamed, "cat,?,dog\n", "cat||dog"},
		{threeUnnamed, npyFile("|u1", "False", "3,", "\x01\x02\x01"), "1|2|1"},
		{threeNamed, "name;kind\nr;dog\np;cat\nq;?\n", "cat||dog"},
		{threeNamed, "Survey\nkind,name\ndog,r\ncat,p\n?,q\n", "cat||dog"},
		{threeNamed, "index,name,label,confidence\n0,p,cat,1\n1,q,?,0\n2,r,dog,0.5\n", "cat||dog"},
		{threeNamed, "name,label,class\np,a,b\nq,a,b\nr,a,b\n", "!3 columns"},
		{Axis{2, []string{"\u00e9", "o"}}, "o,\u00e1\ne\u0301,a\u0301\n", "\u00e1|\u00e1"},
		{threeNamed, "cat,r\ncat,p\ndog,q\n", "cat|dog|cat"},
		{threeNamed, "r dog\np cat\nq ?\n", "cat||dog"},
		{threeUnnamed, "cat\ndog\ncat\ndog\n", "!4 entries…needs 3"},
		{threeUnnamed, "0\ncat\n?\ndog\n", "cat||dog"},
		{threeUnnamed, "0\n1\n0\n2\n", "!4 entries"},
		{threeUnnamed, "cat\n\ndog\ncat\n", "cat|dog|cat"},
		{threeUnnamed, "kind\ncat\n\ndog\n", "!line 3…write ?"},
		{threeUnnamed, "cat\n\ndog\n", "!line 2…write ?"},
		{threeUnnamed, "a\nb\nc\nd\n", "!4 entries"},
		{threeUnnamed, "label\ncat\ndog\n", "!2 entries"},
	} {
		got, err := ReadLabels("-", c.axis, fromText(c.text))
		checkOutcome(t, strconv.Quote(c.text), strings.Join(got, "|"), err, c.want)
	}
}

func TestPairs(t *testing.T) {
	for text, want := range map[string]string{
		"q,0\np,2\n":             "[[1 0] [0 2]]",
		"x_name;y_name\r\nr;1\n": "[[2 1]]",
		"r 1\n":                  "[[2 1]]",
		"q,0\ns,1\n":             `!line 2, column 1…"s"`,
		"q,3\n":                  "!line 1, column 2…0 to 2",
		"qq,zero\np,1\n":         "!line 1",
		"q,0\np\n":               "!line 2…two names",
		"x,y\n":                  "!no pair",
	} {
		got, err := ReadPairs("-", threeNamed, threeUnnamed, fromText(text))
		checkOutcome(t, strconv.Quote(text), fmt.Sprint(got), err, want)
	}
}

func TestAPairIsNotTakenForAComment(t *testing.T) {
	_, err := ReadPairs("-", Axis{2, []string{"p", "# of visits"}}, threeNamed, fromText("p,q\n# of visits,r\n"))
	checkOutcome(t, "pairs", "", err, "!line 2…comment")
}
