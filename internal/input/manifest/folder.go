package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"podfit/internal/diag"
	"podfit/internal/input/kustomize"
)

const (
	helmProblem = "{{ }} is an unrendered Helm template"
	helmFix     = "render it first: helm template CHART | podfit plan -f -"
)

// readFolder reads a folder's manifests in the order of their names, as kubectl does.
func (l *loader) readFolder(dir string) {
	objects, errs := l.objects, len(l.errs)
	l.walk(dir)
	if l.objects > objects || len(l.errs) > errs {
		return
	}
	fix := "podfit reads the files that end in .yaml, .yml or .json"
	entries, _ := os.ReadDir(dir) // walk has reported any error
	if !l.opts.Recursive && slices.ContainsFunc(entries, fs.DirEntry.IsDir) {
		fix = "add -R to read the folders within it"
	}
	l.failFile(dir, "holds no Kubernetes objects", fix)
}

func (l *loader) walk(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.failRead(dir, err)
		return
	}
	if isChart(entries) {
		l.failFile(dir, "is an unrendered Helm chart", strings.Replace(helmFix, "CHART", dir, 1))
		return
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return kustomize.IsFileName(e.Name()) }); i >= 0 {
		l.failFile(filepath.Join(dir, entries[i].Name()), "the folder is a kustomization, and -f would read its files unpatched", kustomizeFix(dir))
		return
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case l.stopped || l.b.Full():
			return
		case entry.Name() == ".git":
		case entry.IsDir() && l.opts.Recursive:
			l.walk(path)
		case entry.IsDir():
			l.noteUnreadFolder(path)
		case isManifestName(entry.Name()):
			// Opening a pipe would wait for ever. A broken link is reported on opening.
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				l.readFile(file{name: path, inFolder: true})
			}
		}
	}
}

// isManifestName leaves out the "._" companions that macOS puts in archives, and the ".#" locks of Emacs.
func isManifestName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".yaml" || extension == ".yml" || extension == ".json") && !strings.HasPrefix(name, "._") && !strings.HasPrefix(name, ".#")
}

func isChart(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "Chart.yaml" })
}

func kustomizeFix(dir string) string { return "build it with -k " + dir }

func (l *loader) noteUnreadFolder(dir string) {
	entries, _ := os.ReadDir(dir) // it was not asked for, so it need not be readable
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isManifestName(e.Name()) }) {
		l.note(diag.Finding{
			ID: "not-read", Severity: diag.Info, Pos: diag.Pos{File: dir},
			Message: "the folder " + dir + " was not read", Fix: "add -R to read it too",
		})
	}
}

// kustomization refuses a document that tells kustomize what to build.
func (l *loader) kustomization(line int) {
	dir := filepath.Dir(l.file.name)
	if l.file.piped {
		dir = "DIR"
	}
	l.fail(line, "this is a kustomization, not a manifest", kustomizeFix(dir))
}

// notManifest handles a document with no trace of a Kubernetes object. Folders
// often hold such files, as values.yaml or package.json.
func (l *loader) notManifest(line int, problem, fix string) {
	if !l.file.inFolder {
		l.fail(line, problem, fix)
		return
	}
	l.note(diag.Finding{
		ID: "not-read", Severity: diag.Warning, Pos: l.pos(line),
		Message: l.pos(line).String() + " is skipped: it is not a Kubernetes object, and kubectl apply would refuse it",
		Fix:     "move it out of the folder, or name the manifests one by one",
	})
}
