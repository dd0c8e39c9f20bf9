package matrixfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func isZip(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

// openZip opens a workbook or an NPZ file. archive/zip holds each entry to the
// size it claims, so checking the claims bounds the memory used.
func openZip(data []byte, part string) (source, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return source{}, fmt.Errorf("%w: %v", errTruncated, err)
	}
	var unpacked int64
	var arrays []*zip.File
	var names []string
	workbook := false
	for _, entry := range archive.File {
		unpacked += int64(min(entry.UncompressedSize64, maxBytes+1))
		if name, ok := strings.CutSuffix(entry.Name, ".npy"); ok {
			arrays, names = append(arrays, entry), append(names, name)
		}
		workbook = workbook || strings.HasPrefix(entry.Name, "xl/") && strings.HasSuffix(entry.Name, ".xml")
	}
	if err := checkUnpacked(unpacked, int64(len(data))); err != nil {
		return source{}, err
	}
	switch {
	case workbook:
		uncalculated, err := verifyWorkbook(archive)
		if err != nil {
			return source{}, fmt.Errorf("%w: %v", errTruncated, err)
		}
		s, err := readWorkbook(data, part, uncalculated)
		return source{sheet: s}, err
	case part == "" && slices.Contains(names, "format") && slices.Contains(names, "shape") && slices.Contains(names, "data"):
		return source{}, errors.New("it holds the pieces of a SciPy sparse matrix; save that with scipy.io.mmwrite or savemat")
	case len(arrays) == 0:
		return source{}, errors.New("a zip archive, but neither XLSX nor NPZ; unpack it, or save the table as CSV")
	}
	i, err := choose("array", part, names)
	if err != nil {
		return source{}, err
	}
	array, err := unpack(arrays[i])
	if err != nil {
		return source{}, fmt.Errorf("%w: %v", errTruncated, err)
	}
	return unnamed(ReadNPY(array))
}

func unpack(entry *zip.File) ([]byte, error) {
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := bytes.NewBuffer(make([]byte, 0, entry.UncompressedSize64+bytes.MinRead))
	_, err = data.ReadFrom(r)
	return data.Bytes(), err
}
