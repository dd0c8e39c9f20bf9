package matrixfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SplitSpec separates "file.mat:variable" into a path and a part of the file.
// A file whose whole name is spec has no part.
func SplitSpec(spec string) (path, part string) {
	colon := strings.LastIndexByte(spec, ':')
	if colon <= 0 {
		return spec, ""
	}
	if _, err := os.Stat(spec); err == nil {
		return spec, ""
	}
	if _, err := os.Stat(spec[:colon]); err != nil && spec[:colon] != "-" {
		return spec, ""
	}
	return spec[:colon], spec[colon+1:]
}

// source is an opened file: a finished table, or cells still to be understood.
type source struct {
	table *Table
	sheet *sheet
}

// blame puts the file's name before an error.
func blame(spec string, err *error) {
	if spec == "-" {
		spec = "standard input"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](*err); ok {
		*err = pathErr.Err
	}
	if *err != nil {
		*err = fmt.Errorf("%s: %w", spec, *err)
	}
}

// open tells formats apart by their content, so that standard input and
// misnamed files work.
func open(spec string, opt Options) (source, error) {
	if err := opt.validate(); err != nil {
		return source{}, err
	}
	path, part := SplitSpec(spec)
	data, err := load(path, opt.Stdin)
	if err == nil {
		data, err = gunzip(data)
	}
	if err != nil {
		return source{}, err
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	switch {
	case isZip(data):
		return openZip(data, part)
	case isMAT(data):
		return unnamed(ReadMAT(data, part))
	case part != "":
		return source{}, fmt.Errorf("%q cannot be chosen: only XLSX, NPZ and level 5 MAT files have named parts", part)
	case isNPY(data):
		return unnamed(ReadNPY(data))
	case isIDX(data):
		return unnamed(ReadIDX(data))
	case extension == ".mat" && (!utf8.Valid(data) || bytes.HasPrefix(data, []byte("MATLAB"))):
		return source{}, errNotMAT
	case extension == ".npy" || extension == ".npz" || extension == ".xlsx":
		return source{}, fmt.Errorf("not a %s file: it is corrupt, encrypted or misnamed", extension)
	}
	text, err := decodeText(data, opt.Encoding)
	switch {
	case err != nil:
		return source{}, err
	case isMatrixMarket(text) || extension == ".mtx":
		return unnamed(readMatrixMarket(text))
	case isPrefLib(text) || extension == ".soc":
		table, err := readPrefLib(text)
		return source{table: table}, err
	}
	s, err := newSheet(text)
	return source{sheet: s}, err
}

func load(path string, stdin io.Reader) ([]byte, error) {
	if path == "-" {
		if stdin == nil {
			return nil, errors.New("it cannot be used here")
		}
		return readStream(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return readStream(file)
	}
	if info.Size() > maxBytes {
		return nil, errTooLong
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

func readStream(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes {
		return nil, errTooLong
	}
	return data, err
}

// decodeText takes over data's memory, which plain UTF-8 then shares.
func decodeText(data []byte, encoding string) (string, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return "", fmt.Errorf("--encoding %q is unknown; examples are windows-1252, shift_jis and utf-16le", encoding)
		}
		decoder = named.NewDecoder()
	}
	text, _, err := transform.String(unicode.BOMOverride(decoder), unsafe.String(unsafe.SliceData(data), len(data)))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxBytes:
		return "", errTooLong
	case strings.IndexByte(text, 0) >= 0:
		return "", errors.New("neither text nor a known format (XLSX, NPY, NPZ, MAT, IDX); for UTF-16 without a byte-order mark, pass --encoding utf-16le")
	case !utf8.ValidString(text):
		number := 0
		for line := range strings.Lines(text) {
			if number++; !utf8.ValidString(line) {
				return "", fmt.Errorf("line %d (%.40q) is not UTF-8; name its encoding, as in --encoding windows-1252, or save it as UTF-8", number, line)
			}
		}
	}
	return text, nil
}
