package stream

import "testing"

func TestNamesGiveDistinctStreams(t *testing.T) {
	seen := map[uint64][]any{New(2).Uint64(): {"seed 2"}}
	for _, parts := range [][]any{{}, {""}, {"ab", "c"}, {"a", "bc"}, {"abc"}, {1, 2}, {2, 1}, {12}, {"1:11:2"}} {
		first := New(1, parts...).Uint64()
		if other, ok := seen[first]; ok {
			t.Errorf("%q and %q share a stream", parts, other)
		}
		seen[first] = parts
	}
}

func TestNumbersCountByValue(t *testing.T) {
	if New(1, "draw", 3).Uint64() != New(1, "draw", 3.0).Uint64() {
		t.Error("3 and 3.0 name different streams")
	}
}
