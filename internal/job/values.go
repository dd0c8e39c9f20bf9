package job

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"coot/solver"
)

// Count is a flag that takes a whole number from 1. Zero means not given.
type Count int

// Set parses the flag.
func (c *Count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number, at least 1")
	}
	*c = Count(n)
	return nil
}

func (c Count) String() string { return strconv.Itoa(int(c)) }

// Type names the value in a command's help.
func (Count) Type() string { return "N" }

// Amount is a flag that takes a finite number from 0.
type Amount struct {
	Value float64
	Given bool
}

// Set parses the flag.
func (a *Amount) Set(text string) error {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(v >= 0) || math.IsInf(v, 1) {
		return errors.New("it must be a finite number such as 0.5, and not negative")
	}
	*a = Amount{v, true}
	return nil
}

func (a Amount) String() string { return strconv.FormatFloat(a.Value, 'g', -1, 64) }

// Type names the value in a command's help.
func (Amount) Type() string { return "number" }

func (a Amount) isZero() bool { return a.Given && a.Value == 0 }

// tolerance is the amount as a solver's Tol.
func (a Amount) tolerance() float64 {
	if a.isZero() {
		return solver.UntilStable
	}
	return a.Value
}

// Epsilon is an Amount that may be a percentage of the cost's scale.
type Epsilon struct {
	Amount
	Relative bool
}

// Set parses the flag.
func (e *Epsilon) Set(text string) error {
	text, e.Relative = strings.CutSuffix(text, "%")
	err := e.Amount.Set(text)
	if e.Relative {
		e.Value /= 100
	}
	return err
}
