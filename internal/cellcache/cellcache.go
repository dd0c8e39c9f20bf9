// Package cellcache keeps each finished cell in a file of its own, so that a
// stopped run resumes and concurrent runs share their work.
package cellcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"coot/internal/atomicfile"
)

// Key is everything a cell's result depends on, as three digests. They stay
// apart so that a miss can be explained.
type Key struct{ Settings, Data, Code string }

// Digest condenses values, by their Go syntax, into a part of a Key. Maps are
// printed in key order, so it is stable.
func Digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", values))
	return hex.EncodeToString(sum[:12])
}

// Cache is a folder of entries of type T.
type Cache[T any] struct{ Dir string }

func (c Cache[T]) path(k Key) string {
	return filepath.Join(c.Dir, k.Settings[:2], k.Settings+"-"+k.Data+"-"+k.Code)
}

// Get returns the entry for k. A damaged entry counts as missing.
func (c Cache[T]) Get(k Key) (T, bool) {
	entry, err := ReadFile[T](c.path(k))
	return entry, err == nil
}

// Put stores the entry for k, whole or not at all.
func (c Cache[T]) Put(k Key, entry T) error { return WriteFile(c.path(k), entry) }

// Keys lists the cache's keys by their settings digest.
func (c Cache[T]) Keys() map[string][]Key {
	keys := map[string][]Key{}
	folders, _ := os.ReadDir(c.Dir) // No folder is an empty cache.
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(c.Dir, folder.Name()))
		for _, file := range files {
			if parts := strings.Split(file.Name(), "-"); len(parts) == 3 {
				keys[parts[0]] = append(keys[parts[0]], Key{parts[0], parts[1], parts[2]})
			}
		}
	}
	return keys
}

// WriteFile stores value atomically, behind a checksum. The checksum, unlike a
// sync, costs nothing per cell, and still exposes a file torn by a power cut.
func WriteFile[T any](path string, value T) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(value); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	return atomicfile.WriteBytes(path, append(sum[:], body.Bytes()...))
}

// ReadFile reads what WriteFile stored.
func ReadFile[T any](path string) (value T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if len(content) < sha256.Size || sha256.Sum256(content[sha256.Size:]) != [sha256.Size]byte(content) {
		return value, errors.New(path + " is damaged")
	}
	err = gob.NewDecoder(bytes.NewReader(content[sha256.Size:])).Decode(&value)
	return value, err
}
