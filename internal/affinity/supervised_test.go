package affinity

import (
	"slices"
	"testing"

	"coot/internal/stream"
	"coot/internal/thin"
)

func TestPeersOverruleARowsOwnLabel(t *testing.T) {
	x, truth := thin.Gaussian(stream.New(1), 60, 4), make([]int, 60)
	for i := range truth {
		truth[i] = i % 3
		x.Set(i, truth[i], x.At(i, truth[i])+8)
	}
	labels := slices.Clone(truth)
	labels[0], labels[31] = 2, 0
	if got := thin.Labels(NewPeers(t.Context(), x).Scores(t.Context(), labels, 3)); !slices.Equal(got, truth) {
		t.Errorf("got %v, want %v", got, truth)
	}
}
