package solver

import (
	"context"
	"errors"
)

func solveUnbalanced(context.Context, Problem, Options) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
