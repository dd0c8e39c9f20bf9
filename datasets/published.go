package datasets

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/mat"

	"coot/datasets/matrixfile"
)

// A recipe makes a table from the contents of catalogue files, given in order.
// With no parse, its one file is in a format that matrixfile.Read knows.
type recipe struct {
	files []string
	parse func(contents [][]byte) (*Table, error)
}

var published = publishedRecipes()

func publishedRecipes() map[string]recipe {
	const cellTypes = "snare-seq/SNAREseq_rna_types.txt"
	recipes := map[string]recipe{
		"decaf6/amazon":  {[]string{"office-decaf6/amazon_DeCAF_dslr_SURF.mat"}, parseDeCAF6("S", "S_Label")},
		"decaf6/dslr":    {[]string{"office-decaf6/dslr_decaf.mat"}, parseDeCAF6("feas", "labels")},
		"decaf6/webcam":  {[]string{"office-decaf6/webcam_decaf.mat"}, parseDeCAF6("feas", "labels")},
		"mnist":          {[]string{"mnist/t10k-images-idx3-ubyte.gz", "mnist/t10k-labels-idx1-ubyte.gz"}, parseMNIST},
		"usps":           {[]string{"usps/zip.train.RData"}, parseUSPS},
		"movielens":      {[]string{"movielens/u.data", "movielens/u.item"}, parseMovieLens},
		"faces":          {[]string{"olivetti/olivettifaces.mat"}, parseFaces},
		"cstr":           {[]string{"text/cstr.mat"}, parseMAT("fea", "gnd")},
		"classic3":       {[]string{"text/classic3.mat"}, parseMAT("A", "labels")},
		"snare-seq/atac": {[]string{"snare-seq/SNAREseq_atac_feat.npy", cellTypes}, parseCells},
		"snare-seq/rna":  {[]string{"snare-seq/SNAREseq_rna_feat.npy", cellTypes}, parseCells},
	}
	for _, features := range []string{"caffenet", "googlenet", "surf"} {
		for _, domain := range []string{"amazon", "caltech10", "dslr", "webcam"} {
			recipes[features+"/"+domain] = recipe{[]string{"office-" + features + "/" + domain + ".mat"}, parseMAT("fts", "labels")}
		}
	}
	for _, n := range []string{"2", "3", "4"} {
		recipes["breakfast/"+n] = recipe{files: []string{"breakfast/00035-0000000" + n + ".soc"}}
	}
	return recipes
}

// labelled pairs x with a vector of labels, numbering the classes in rising order.
func labelled(x *mat.Dense, labels []float64) (*Table, error) {
	if rows, _ := x.Dims(); rows != len(labels) {
		return nil, fmt.Errorf("%d rows have %d labels", rows, len(labels))
	}
	return classify(Table{X: x}, labels, func(float64) bool { return true }), nil
}

func labelledImages(x *mat.Dense, labels []float64, side int) (*Table, error) {
	t, err := labelled(x, labels)
	if err != nil {
		return nil, err
	}
	t.ImageSide = side
	return t, nil
}

func parseMAT(features, classes string) func([][]byte) (*Table, error) {
	return func(contents [][]byte) (*Table, error) {
		x, err := matrixfile.ReadMAT(contents[0], features)
		if err != nil {
			return nil, err
		}
		labels, err := matrixfile.ReadMAT(contents[0], classes)
		if err != nil {
			return nil, err
		}
		return labelled(x, labels.RawMatrix().Data)
	}
}

func parseDeCAF6(features, classes string) func([][]byte) (*Table, error) {
	return func(contents [][]byte) (*Table, error) {
		t, err := parseMAT(features, classes)(contents)
		if err != nil {
			return nil, err
		}
		t.X = likeCaffeNet(t.X)
		return t, nil
	}
}

func parseMNIST(contents [][]byte) (*Table, error) {
	x, err := matrixfile.ReadIDX(contents[0])
	if err != nil {
		return nil, err
	}
	labels, err := matrixfile.ReadIDX(contents[1])
	if err != nil {
		return nil, err
	}
	x.Scale(1.0/255, x)
	return labelledImages(x, labels.RawMatrix().Data, 28)
}

// parseUSPS reads the one matrix of an R workspace: after a fixed header come
// the labels, then each pixel's column in [−1, 1], as big-endian doubles.
func parseUSPS(contents [][]byte) (*Table, error) {
	const header, side = 48, 16
	stream := bzip2.NewReader(bytes.NewReader(contents[0]))
	var head struct {
		_      [header]byte
		Length uint32
	}
	if err := binary.Read(stream, binary.BigEndian, &head); err != nil {
		return nil, err
	}
	values := make([]float64, head.Length)
	if err := binary.Read(stream, binary.BigEndian, values); err != nil {
		return nil, err
	}
	rows := len(values) / (1 + side*side)
	x := mat.NewDense(rows, side*side, nil)
	for k, v := range values[rows:] {
		x.Set(k%rows, k/rows, (v+1)/2)
	}
	return labelledImages(x, values[:rows], side)
}

// parseFaces reads a face per column, itself stored column by column. Each
// person's ten photographs are adjacent.
func parseFaces(contents [][]byte) (*Table, error) {
	const side, photographs = 64, 10
	stored, err := matrixfile.ReadMAT(contents[0], "faces")
	if err != nil {
		return nil, err
	}
	_, faces := stored.Dims()
	x, people := mat.NewDense(faces, side*side, nil), make([]float64, faces)
	brightest := mat.Max(stored)
	for i := range faces {
		people[i] = float64(i / photographs)
		for pixel := range side * side {
			x.Set(i, pixel, stored.At(pixel%side*side+pixel/side, i)/brightest)
		}
	}
	return labelledImages(x, people, side)
}

// parseMovieLens makes a row per user and a column per film, with 0 for no rating.
func parseMovieLens(contents [][]byte) (*Table, error) {
	const fields = 4 // User, film, rating, time.
	ratings, err := numbers(contents[0])
	if err != nil {
		return nil, err
	}
	films, err := io.ReadAll(charmap.ISO8859_1.NewDecoder().Reader(bytes.NewReader(contents[1])))
	if err != nil {
		return nil, err
	}
	t := new(Table)
	for line := range strings.Lines(string(films)) {
		t.ColNames = append(t.ColNames, strings.TrimSpace(strings.Split(line, "|")[1]))
	}
	users := 0
	for r := range slices.Chunk(ratings, fields) {
		users = max(users, int(r[0]))
	}
	t.X = mat.NewDense(users, len(t.ColNames), nil)
	for r := range slices.Chunk(ratings, fields) {
		t.X.Set(int(r[0])-1, int(r[1])-1, r[2])
	}
	return t, nil
}

func parseCells(contents [][]byte) (*Table, error) {
	x, err := matrixfile.ReadNPY(contents[0])
	if err != nil {
		return nil, err
	}
	types, err := numbers(contents[1])
	if err != nil {
		return nil, err
	}
	return labelled(x, types)
}

func numbers(text []byte) ([]float64, error) {
	var values []float64
	for field := range strings.FieldsSeq(string(text)) {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}
