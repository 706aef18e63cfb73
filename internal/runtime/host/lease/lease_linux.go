package lease

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Claim makes the directory and holds it until the returned file is closed.
func Claim(dir string, perm fs.FileMode) (*os.File, error) {
	for {
		if err := os.Mkdir(dir, perm); err != nil {
			return nil, err
		}
		f, err := lock(dir, unix.LOCK_EX)
		// Another run's Sweep can get in between making and locking.
		if !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
	}
}

// Try holds a directory that exists, if nobody else does. Otherwise it returns nil.
func Try(dir string) *os.File {
	f, _ := lock(dir, unix.LOCK_EX|unix.LOCK_NB)
	return f
}

// Sweep calls remove on each directory in parent that has the prefix and that nobody holds.
// It passes over those of other users.
func Sweep(parent, prefix string, remove func(dir string) error) error {
	entries, _ := os.ReadDir(parent) // one that is absent or another user's holds nothing of ours
	var errs []error
	for _, e := range entries {
		dir := filepath.Join(parent, e.Name())
		if !e.IsDir() || !strings.HasPrefix(e.Name(), prefix) || unix.Access(dir, unix.W_OK) != nil {
			continue
		}
		if f := Try(dir); f != nil {
			errs = append(errs, remove(dir), f.Close())
		}
	}
	return errors.Join(errs...)
}

// lock fails with fs.ErrNotExist if the directory was removed before the lock was won.
func lock(dir string, how int) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(f.Fd()), how); err == nil {
		err = stillAt(f, dir)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func stillAt(f *os.File, dir string) error {
	held, err := f.Stat()
	if err != nil {
		return err
	}
	if now, err := os.Stat(dir); err != nil || !os.SameFile(held, now) {
		return fs.ErrNotExist
	}
	return nil
}
