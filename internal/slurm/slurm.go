// Package slurm submits commands to a Slurm cluster through sbatch.
package slurm

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Submitter holds what all the jobs of one submission share.
type Submitter struct {
	Name    string    // The jobs' name in the queue.
	Dir     string    // Where they run.
	LogDir  string    // Where their output goes; it must exist.
	Options []string  // The user's own sbatch options, which win over the name and logs.
	Stderr  io.Writer // Receives sbatch's messages.
}

// CheckOptions refuses the sbatch options that would undo the submission's own.
func CheckOptions(options []string) error {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if name == "--array" || name == "--wrap" || strings.HasPrefix(name, "-a") {
			return fmt.Errorf("the sbatch option %s cannot be passed on; the job array is set by --shards", name)
		}
	}
	return nil
}

// Array runs "command --shard I/total" for each I in shards, and returns the job's id.
func (s Submitter) Array(ctx context.Context, command []string, shards []int, total int) (string, error) {
	line := fmt.Sprintf(`%s --shard "$SLURM_ARRAY_TASK_ID/%d"`, Quote(command), total)
	return s.submit(ctx, s.Name, "%A_%a.log", line, "--array="+ranges(shards))
}

// After runs command once job has ended, well or badly, and returns its id.
func (s Submitter) After(ctx context.Context, job string, command []string) (string, error) {
	return s.submit(ctx, s.Name+"-merge", "%j-merge.log", Quote(command), "--dependency=afterany:"+job)
}

func (s Submitter) submit(ctx context.Context, name, log, line, role string) (string, error) {
	// In sbatch's file patterns a per cent sign is doubled.
	output := filepath.Join(strings.ReplaceAll(s.LogDir, "%", "%%"), log)
	args := slices.Concat([]string{"--parsable", "--job-name=" + name, "--output=" + output}, s.Options, []string{role})
	sbatch := exec.CommandContext(ctx, "sbatch", args...)
	sbatch.Stdin = strings.NewReader(fmt.Sprintf("#!/bin/sh\ncd %s && exec %s\n", Quote([]string{s.Dir}), line))
	sbatch.Stderr = s.Stderr
	reply, err := sbatch.Output()
	if err != nil {
		return "", fmt.Errorf("submitting with sbatch: %w", err)
	}
	id, _, _ := strings.Cut(strings.TrimSpace(string(reply)), ";") // A cluster's name may follow.
	if _, err := strconv.Atoi(id); err != nil {
		return "", fmt.Errorf("sbatch gave no job id, but %q", reply)
	}
	return id, nil
}

var plainWord = regexp.MustCompile(`^[\w./:,=+-]+$`)

// Quote writes words so that a POSIX shell reads them back unchanged.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ranges writes ascending numbers in sbatch's form, such as 1-3,7.
func ranges(numbers []int) string {
	var runs []string
	for i := 0; i < len(numbers); i++ {
		run := strconv.Itoa(numbers[i])
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if i > first {
			run += "-" + strconv.Itoa(numbers[i])
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ",")
}
