package slurm

import (
	"os/exec"
	"strings"
	"testing"
)

func TestRanges(t *testing.T) {
	if got := ranges([]int{1, 2, 3, 5, 7, 8}); got != "1-3,5,7-8" {
		t.Errorf("got %s", got)
	}
}

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	words := []string{"plain", "", "two words", "it's", `"$HOME"`, "`id`", "a\nb", "*", `back\slash`, "~", "x=[1,2]", "{a,b}"}
	got, err := exec.Command("sh", "-c", "printf '%s|' "+Quote(words)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
