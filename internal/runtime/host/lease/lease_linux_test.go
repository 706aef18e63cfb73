package lease

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSweepRemovesOnlyWhatNobodyHolds(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"run-live", "run-dead", "other"} {
		f, err := Claim(filepath.Join(parent, name), 0o700)
		if err != nil {
			t.Fatal(err)
		}
		if name == "run-live" {
			defer f.Close()
		} else {
			f.Close()
		}
	}
	if err := Sweep(parent, "run-", os.RemoveAll); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(parent, "*"))
	if want := []string{filepath.Join(parent, "other"), filepath.Join(parent, "run-live")}; !slices.Equal(left, want) {
		t.Errorf("left %v, want %v", left, want)
	}
}

func TestClaimSurvivesASweepAtAnyMoment(t *testing.T) {
	parent := t.TempDir()
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
				_ = Sweep(parent, "run-", os.Remove)
			}
		}
	}()
	defer func() { close(stop); <-stopped }()
	for i := range 500 {
		dir := filepath.Join(parent, fmt.Sprint("run-", i))
		f, err := Claim(dir, 0o700)
		if err != nil {
			t.Fatal(err)
		}
		if err := stillAt(f, dir); err != nil {
			t.Fatalf("%s was swept while held", dir)
		}
		f.Close()
	}
}
