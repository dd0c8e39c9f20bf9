package matrixfile

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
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
		for _, entry := range archive.File { // excelize does not verify checksums.
			if err := unpack(io.Discard, entry); err != nil {
				return source{}, err
			}
		}
		s, err := readWorkbook(data, part)
		return source{sheet: s}, err
	case len(arrays) == 0:
		return source{}, fmt.Errorf("a zip archive, but neither XLSX nor NPZ; unpack it, or save the table as CSV")
	}
	i, err := choose("array", part, names)
	if err != nil {
		return source{}, err
	}
	array := bytes.NewBuffer(make([]byte, 0, arrays[i].UncompressedSize64+bytes.MinRead))
	if err := unpack(array, arrays[i]); err != nil {
		return source{}, err
	}
	return unnamed(ReadNPY(array.Bytes()))
}

func unpack(w io.Writer, entry *zip.File) error {
	r, err := entry.Open()
	if err == nil {
		defer r.Close()
		_, err = io.Copy(w, r)
	}
	if err != nil {
		return fmt.Errorf("%w: %v", errTruncated, err)
	}
	return nil
}
