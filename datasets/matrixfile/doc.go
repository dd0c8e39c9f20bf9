// Package matrixfile reads matrices from files, one reader per format.
//
// [Read] takes a user's table in any format; [ReadWeights], [ReadLabels] and
// [ReadPairs] take the small files that go with it.
//
// A reader checks what a file claims against the bytes it holds before it
// allocates, and refuses what it could read in two ways instead of guessing.
package matrixfile
