package assets

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
)

var errMismatch = errors.New("is not the pinned file")

// check reports why the file at path is not f. A stamp beside a file saves hashing it again while it is unchanged.
func (f file) check(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if stamp, _ := os.ReadFile(stampPath(path)); string(stamp) == f.stamp(info) {
		return nil
	}
	if err := f.verify(path); err != nil {
		return err
	}
	f.writeStamp(path, info)
	return nil
}

func (f file) verify(path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	if err != nil {
		return err
	}
	if size != f.size {
		return fmt.Errorf("%w: it has %d bytes, not %d", errMismatch, size, f.size)
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != f.sha256 {
		return fmt.Errorf("%w: its SHA-256 is %s, not %s", errMismatch, sum, f.sha256)
	}
	return nil
}

func stampPath(path string) string { return path + ".verified" }

func (f file) stamp(info os.FileInfo) string {
	return fmt.Sprintf("%s %d %d\n", f.sha256, info.Size(), info.ModTime().UnixNano())
}

// writeStamp may fail, or be cut short: the file is then hashed again.
func (f file) writeStamp(path string, info os.FileInfo) {
	_ = os.WriteFile(stampPath(path), []byte(f.stamp(info)), 0o644)
}
