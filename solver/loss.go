package solver

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Loss compares an entry of X with an entry of Y. The zero Loss is Squared.
type Loss struct {
	excess float64 // The power, less two.
	kl     bool
}

// The named losses.
var (
	Squared  = Loss{}         // (x − y)²
	Absolute = Power(1)       // |x − y|
	KL       = Loss{kl: true} // x·ln(x/y) − x + y, for x ≥ 0 and y > 0
)

// Power is the loss |x − y|^p, for p > 0.
func Power(p float64) Loss { return Loss{excess: p - 2} }

func (l Loss) power() float64 { return l.excess + 2 }

// factorises reports whether the loss is f(x) + g(y) − h(x)·k(y).
func (l Loss) factorises() bool { return l == Squared || l == KL }

func (l Loss) check() error {
	if p := l.power(); !(p > 0) || math.IsInf(p, 1) {
		return fmt.Errorf("%w: the power of the loss is %v; it must be positive and finite", ErrInput, p)
	}
	return nil
}

// At returns the loss between x and y.
func (l Loss) At(x, y float64) float64 {
	switch {
	case l == Squared:
		return (x - y) * (x - y)
	case l.kl && x == 0:
		return y
	case l.kl:
		return max(0, x*logRatio(x, y)-(x-y))
	}
	return power(math.Abs(x-y), l.power())
}

// logRatio is ln(x/y), to full precision however near or far apart they are.
func logRatio(x, y float64) float64 {
	switch ratio := x / y; {
	case ratio > 0.5 && ratio < 2:
		return math.Log1p((x - y) / y)
	case ratio > 1e-300 && ratio < 1e300:
		return math.Log(ratio)
	}
	return math.Log(x) - math.Log(y)
}

// power is math.Pow for x ≥ 0 and p > 0, at half the cost.
func power(x, p float64) float64 {
	if p == 1 {
		return x
	}
	return math.Exp(p * math.Log(x))
}

// ParseLoss reads "squared", "abs", "kl", or "p" and a power, such as "p1.5".
func ParseLoss(name string) (Loss, error) {
	for _, l := range []Loss{Squared, Absolute, KL} {
		if name == l.String() {
			return l, nil
		}
	}
	if digits, ok := strings.CutPrefix(name, "p"); ok {
		if p, err := strconv.ParseFloat(digits, 64); err == nil {
			return Power(p), Power(p).check()
		}
	}
	return Loss{}, fmt.Errorf("%w: unknown loss %q; use squared, abs, kl, or p and a power such as p1.5", ErrInput, name)
}

// String returns the name that ParseLoss reads.
func (l Loss) String() string {
	switch l {
	case Squared:
		return "squared"
	case Absolute:
		return "abs"
	case KL:
		return "kl"
	}
	return "p" + strconv.FormatFloat(l.power(), 'g', 12, 64)
}
