// Package manifest reads files as kubectl does, into typed objects with their
// positions. It streams: memory follows what is kept, not the size of the input.
// It reports what could not be decoded, all in one run, and never quotes a value
// that could be a secret. Whether a decoded object is valid is decided elsewhere.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Limits on the input. docs/input.md states them.
const (
	maxInputBytes  = 8 << 30
	maxObjectBytes = 16 << 20
	maxObjects     = 3_000_000
	// maxDepth is that of the JSON and YAML libraries, and so of kubectl.
	maxDepth = 10_000
	// maxAliasBytes is how much text all YAML aliases together may stand for.
	maxAliasBytes = 16 << 20
	// maxReports caps errors, and findings, when every object of a dump has one.
	maxReports = 1000
)

// stdinName stands for "-" in positions.
const stdinName = "stdin"

// Options are the flags that change how input is read.
type Options struct {
	// Recursive also reads the folders within a folder.
	Recursive bool
	// Kustomized are those of the paths that kustomize builds.
	Kustomized []string
	// Namespace is for objects that name none. Empty means "default".
	Namespace string
	// Stdin is read for the path "-".
	Stdin io.Reader
	// KeepConfig keeps ConfigMaps and Secrets, which are otherwise skipped unread.
	KeepConfig bool
	// SkipMetrics passes over PodMetrics, of which a dump has one for each pod.
	SkipMetrics bool
}

// loader is the state of one Load.
type loader struct {
	b    *object.Builder
	opts Options
	errs diag.Errors

	file file

	bytesRead  int64
	aliasBytes int
	objects    int
	findings   int
	// stopped is set once a limit on the whole input is passed.
	stopped bool

	// Past these sizes, a List is read item by item.
	streamYAMLAbove, streamJSONAbove int

	sources sourceBudget
	decoder *decoder
	pods    podReader
	block   blockConverter
	recent  []knownType
	json    jsontext.Decoder
	scanner scanner
	batches [4]batch
	// lastSize is that of the last JSON document.
	lastSize int
	// members is scratch space.
	members []member
}

// file is the input being read.
type file struct {
	name string
	// inFolder is set for a file that was not asked for by name, and so may be no manifest.
	inFolder bool
	// piped is set for what cannot be opened again, so that its lines are of no use to anyone.
	piped bool
	// template is the file that Helm says the current document came from.
	template string
	// abandoned is set when reading on would only add noise.
	abandoned bool
}

func newLoader(b *object.Builder, opts Options) *loader {
	opts.Namespace = cmp.Or(opts.Namespace, metav1.NamespaceDefault)
	d := newDecoder()
	return &loader{b: b, opts: opts, decoder: d, pods: podReader{decoder: d}, streamYAMLAbove: streamYAMLAbove, streamJSONAbove: streamJSONAbove}
}

// Load reads files, folders and "-" into b. The error is a diag.Errors. It
// stops early once b is full, which b.Set reports.
func Load(b *object.Builder, paths []string, opts Options) error {
	l := newLoader(b, opts)
	for _, path := range paths {
		switch {
		case slices.Contains(opts.Kustomized, path):
			l.readKustomized(path)
		case path == "-":
			l.readStdin()
		default:
			l.readPath(path)
		}
	}
	if len(paths) > 0 && l.objects == 0 && len(l.errs) == 0 {
		l.failFile(strings.Join(paths, ", "), "holds no Kubernetes objects", "give -f a manifest, or a folder of them")
	}
	return l.errs.Err()
}

func (l *loader) readStdin() {
	if l.opts.Stdin == nil {
		l.failFile(stdinName, "is given twice", "pass -f - once")
		return
	}
	objects, errs := l.objects, len(l.errs)
	l.read(file{name: stdinName, piped: true}, l.opts.Stdin)
	l.opts.Stdin = nil
	// Otherwise a failed `helm template` upstream would pass a CI gate.
	if l.objects == objects && len(l.errs) == errs {
		l.failFile(stdinName, "holds no Kubernetes objects", "check that the command before the pipe succeeds")
	}
}

func (l *loader) readPath(path string) {
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(path, "://"):
		// The address may hold a token, so it is not repeated.
		l.failFile("-f", "podfit does not fetch URLs", "pipe it in: curl -fsSL URL | podfit plan -f -")
	case err != nil:
		l.failRead(path, err)
	case info.IsDir():
		l.readFolder(path)
	default:
		l.readFile(file{name: path, piped: !info.Mode().IsRegular()})
	}
}

func (l *loader) readFile(f file) {
	r, err := os.Open(f.name)
	if err != nil {
		l.failRead(f.name, err)
		return
	}
	defer r.Close()
	if info, err := r.Stat(); err == nil && l.bytesRead+info.Size() > maxInputBytes {
		l.failRead(f.name, errInputTooLarge)
		return
	}
	l.read(f, r)
}

func (l *loader) read(f file, r io.Reader) {
	l.file = f
	l.b.BeginFile()
	w := &window{r: &utf8Reader{r: r}, line: 1, total: &l.bytesRead}
	for !l.done() && w.has(0) {
		l.document(w)
	}
	if w.failed() {
		l.failRead(f.name, w.err)
	}
}

// done reports that the current file should not be read further.
func (l *loader) done() bool { return l.stopped || l.file.abandoned || l.b.Full() }

// pos places a line of the current document. The lines of a rendered template are not those of its file.
func (l *loader) pos(line int) diag.Pos {
	if l.file.template != "" {
		return diag.Pos{File: l.file.template}
	}
	return diag.Pos{File: l.file.name, Line: line}
}

func (l *loader) report(e *diag.Error) {
	if l.stopped {
		return
	}
	l.errs = append(l.errs, e)
	if len(l.errs) == maxReports {
		l.stop(e.Pos, fmt.Sprintf("reading stopped here, after %d problems", maxReports), "")
	}
}

func (l *loader) fail(line int, problem, fix string) {
	l.report(&diag.Error{Pos: l.pos(line), Problem: problem, Fix: fix})
}

func (l *loader) failFile(name, problem, fix string) {
	l.report(&diag.Error{Pos: diag.Pos{File: name}, Problem: problem, Fix: fix})
}

func (l *loader) failRead(name string, err error) {
	var pathErr *fs.PathError
	switch {
	case errors.Is(err, errInputTooLarge):
		l.stop(diag.Pos{File: name}, err.Error(), "dump only the kinds that podfit reads, or use podfit snapshot")
	case errors.As(err, &pathErr):
		l.failFile(name, pathErr.Err.Error(), "")
	default:
		l.failFile(name, err.Error(), "")
	}
}

// abandon reports a problem after which the rest of the file makes no sense.
func (l *loader) abandon(line int, problem, fix string) {
	l.fail(line, problem, fix)
	l.file.abandoned = true
}

func (l *loader) stop(pos diag.Pos, problem, fix string) {
	if !l.stopped {
		l.errs = append(l.errs, &diag.Error{Pos: pos, Problem: problem, Fix: fix})
	}
	l.stopped = true
}

// note adds a finding about the way something is written.
func (l *loader) note(f diag.Finding) {
	l.findings++
	if l.findings == maxReports {
		f.Message += fmt.Sprintf(" (after %d such findings, further ones are not listed)", maxReports)
	}
	if l.findings <= maxReports {
		l.b.AddFinding(f)
	}
}
