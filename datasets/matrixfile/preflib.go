package matrixfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

var prefLibHeader = pattern(`(?m)^# (DATA TYPE: [st]o[ci]|NUMBER ALTERNATIVES:)`)

func isPrefLib(text string) bool {
	return strings.HasPrefix(text, "#") && prefLibHeader().MatchString(text[:min(len(text), 4096)])
}

// ballot is a ranking, as each candidate's position, and how many voters gave it.
type ballot struct {
	voters    int
	positions []float64
}

// readPrefLib reads strict complete orders (.soc): a row per voter and a column
// per candidate, holding the candidate's position, with 1 for the favourite.
func readPrefLib(text string) (*Table, error) {
	metadata := map[string]string{}
	var ballots []ballot
	number, voters := 0, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		if key, ok := strings.CutPrefix(key, "#"); ok {
			metadata[strings.TrimSpace(key)] = strings.TrimSpace(value)
		} else if line != "" {
			b, err := readBallot(key, value)
			if err == nil && len(ballots) > 0 && len(b.positions) != len(ballots[0].positions) {
				err = errIncompleteOrder
			}
			if err != nil {
				return nil, fmt.Errorf("line %d (%.40q): %w", number, line, err)
			}
			ballots, voters = append(ballots, b), voters+b.voters
		}
	}
	if len(ballots) == 0 {
		return nil, errEmpty
	}
	candidates := len(ballots[0].positions)
	if err := checkSparse(voters, candidates, len(ballots)*candidates); err != nil {
		return nil, err
	}
	for _, count := range []struct {
		key   string
		found int
	}{{"NUMBER ALTERNATIVES", candidates}, {"NUMBER VOTERS", voters}} {
		if claimed, ok := metadata[count.key]; ok && claimed != strconv.Itoa(count.found) {
			return nil, fmt.Errorf("%w: %s is %.20q, but it holds %d", errTruncated, count.key, claimed, count.found)
		}
	}
	values := make([]float64, 0, voters*candidates)
	for _, b := range ballots {
		for range b.voters {
			values = append(values, b.positions...)
		}
	}
	t := &Table{Data: mat.NewDense(voters, candidates, values)}
	for j := range candidates {
		name, ok := metadata["ALTERNATIVE NAME "+strconv.Itoa(j+1)]
		if !ok {
			name = strconv.Itoa(j + 1)
		}
		t.ColNames = append(t.ColNames, name)
	}
	return t, nil
}

var errIncompleteOrder = errors.New("expected every candidate's number once; ties and incomplete orders cannot be read")

func readBallot(count, order string) (ballot, error) {
	voters, err := strconv.Atoi(strings.TrimSpace(count))
	if err != nil || voters < 0 || voters > maxCells {
		return ballot{}, fmt.Errorf("expected a number of voters up to %d, a colon and an order, as in 3: 2,1,3", maxCells)
	}
	candidates := strings.Count(order, ",") + 1
	if candidates > maxColumns {
		return ballot{}, errTooWide
	}
	b, position := ballot{voters, make([]float64, candidates)}, 0.0
	for word := range strings.SplitSeq(order, ",") {
		candidate, _ := strconv.Atoi(strings.TrimSpace(word))
		if candidate < 1 || candidate > candidates || b.positions[candidate-1] != 0 {
			return ballot{}, errIncompleteOrder
		}
		position++
		b.positions[candidate-1] = position
	}
	return b, nil
}
