package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"podfit/internal/kube/plan"
	"podfit/internal/report"
	"podfit/internal/runtime/host/record"
)

// checkRecordFile fails now if the recording could not be written, or would replace some of the input.
func checkRecordFile(path string, files []string, p *plan.Plan) error {
	if path == "-" {
		return errors.New("--record: stdout is for the report; name a file")
	}
	existing, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		return os.Remove(path)
	}
	inputs := slices.Clone(files)
	for _, pod := range p.Cluster.Pods {
		source, _ := pod.Source()
		inputs = append(inputs, source.Pos.File)
	}
	for _, u := range p.Set.Usages {
		inputs = append(inputs, u.Pos.File)
	}
	for _, input := range slices.Compact(inputs) {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("--record: %s is part of the input, and would be overwritten; name another file", path)
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	return f.Close()
}

func writeRecording(path string, recorder *record.Recorder, note func(string)) error {
	usages := recorder.Usages()
	if len(usages) == 0 {
		note("no container ran, so " + path + " was not written")
		return nil
	}
	text := bytes.NewBufferString("# Measured by `podfit run`. In the spans under `hidden`, a limit held the container back.\n")
	for _, u := range usages {
		text.WriteString("---\n")
		if err := report.WriteYAML(text, u); err != nil {
			return err
		}
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe or a device cannot be replaced
		return os.WriteFile(path, text.Bytes(), 0o644)
	}
	return replaceFile(path, 0o644, contents(text.Bytes()))
}
