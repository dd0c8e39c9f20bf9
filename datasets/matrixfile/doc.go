// Package matrixfile reads matrices from files, one reader per format.
//
// A reader checks what a file claims against the bytes it holds before it
// allocates, and refuses what it could read in two ways instead of guessing.
package matrixfile
