package settings

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const visibleDevices = "NVIDIA_VISIBLE_DEVICES"

// rank says which of two places that give one setting wins. Between equals the later does.
type rank uint8

const (
	byDefault    rank = iota + 1 // JAVA_TOOL_OPTIONS, WEB_CONCURRENCY
	byLauncher                   // JDK_JAVA_OPTIONS, GUNICORN_CMD_ARGS
	byConvention                 // JAVA_OPTS and its kin, which start scripts put on the command line
	byCommand
	byOverride // _JAVA_OPTIONS
)

// word is a variable's value or one argument, and the field that it came from.
type word struct {
	text string
	at   place
}

type place struct {
	list  string
	index int
}

func (p place) String() string {
	if p.list == "env" {
		return fmt.Sprintf("env[%d].value", p.index)
	}
	return fmt.Sprintf("%s[%d]", p.list, p.index)
}

// fields splits a word at white space.
func (w word) fields() (words []word) {
	for text := range strings.FieldsSeq(w.text) {
		words = append(words, word{strings.Trim(text, `"'`), w.at})
	}
	return words
}

type reader struct {
	variables
	found [kinds]struct {
		value int64
		known bool
		at    place
		rank  rank
	}
}

// Read returns the container's settings. Where one is given twice, it takes the one that the program would.
func Read(c *corev1.Container) Settings {
	if len(c.Env)+len(c.Command)+len(c.Args) == 0 {
		return nil
	}
	r := reader{variables: newVariables(c)}
	// The runtime reads this one before any script can change it.
	if w, ok := r.values[visibleDevices]; ok {
		r.set(VisibleGPUs, byDefault, w, parseGPUs)
	}
	var argv []word
	for i, text := range c.Command {
		argv = append(argv, word{r.expand(text), place{"command", i}})
	}
	for i, text := range c.Args {
		argv = append(argv, word{r.expand(text), place{"args", i}})
	}
	if script, ok := scriptOf(argv); ok {
		r.script(script, r.command)
	} else {
		r.command(argv)
	}
	for _, name := range r.names {
		r.variable(name, r.values[name])
	}
	return r.settings()
}

func (r *reader) settings() (all Settings) {
	for kind, f := range r.found {
		// The JVM looks at the percentage only when it has no size.
		if f.known && (Kind(kind) != JVMHeapPercent || r.found[JVMHeap].rank == 0) {
			all = append(all, Setting{Kind(kind), f.value, f.at.String()})
		}
	}
	return all
}

// set records a value. One that cannot be read still hides those that it outranks.
func (r *reader) set(kind Kind, rank rank, w word, parse func(string) (int64, bool)) {
	if f := &r.found[kind]; rank >= f.rank {
		f.value, f.known = parse(strings.TrimSpace(w.text))
		f.at, f.rank = w.at, rank
	}
}

// launcherSuffixes end the names of variables such as JAVA_OPTS, ES_JAVA_OPTS and KAFKA_HEAP_OPTS.
var launcherSuffixes = []string{
	"JAVA_OPTS", "JAVA_OPTIONS", "JAVA_OPTS_APPEND", "JAVA_ARGS", "JVM_OPTS", "JVM_OPTIONS", "JVM_ARGS", "JVMFLAGS", "HEAP_OPTS", "CATALINA_OPTS",
}

func (r *reader) variable(name string, w word) {
	switch name {
	case "JAVA_TOOL_OPTIONS":
		r.java(byDefault, w.fields())
	case "JDK_JAVA_OPTIONS":
		r.java(byLauncher, w.fields())
	case "_JAVA_OPTIONS":
		r.java(byOverride, w.fields())
	case "NODE_OPTIONS":
		r.node(byDefault, w.fields())
	case "GOMEMLIMIT":
		r.set(GoHeap, byDefault, w, parseGoSize)
	case "GOMAXPROCS":
		r.set(GoThreads, byDefault, w, parseCount)
	case "OMP_NUM_THREADS":
		r.set(OpenMPThreads, byDefault, w, parseCount)
	case "WEB_CONCURRENCY":
		r.set(Workers, byDefault, w, parseCount)
	case "UVICORN_WORKERS", "GUNICORN_WORKERS":
		r.set(Workers, byLauncher, w, parseCount)
	case "GUNICORN_CMD_ARGS":
		r.workers(byLauncher, w.fields(), workerFlags["gunicorn"])
	default:
		if slices.ContainsFunc(launcherSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			r.java(byConvention, w.fields())
		}
	}
}

// workerFlags are the flags by which servers take a number of processes. To
// other programs, such as controllers, --workers means something cheaper.
var workerFlags = map[string][]string{
	"gunicorn":  {"--workers", "-w"},
	"hypercorn": {"--workers", "-w"},
	"puma":      {"--workers", "-w"},
	"uvicorn":   {"--workers"},
	"granian":   {"--workers"},
	"fastapi":   {"--workers"},
	"uwsgi":     {"--workers", "--processes", "-p"},
	"celery":    {"--concurrency", "-c"},
}

// command reads one command line. The program may follow a wrapper, such as env, tini or python -m.
func (r *reader) command(argv []word) {
	if len(argv) == 0 || argv[0].text == "echo" || argv[0].text == "printf" || argv[0].text == "sed" {
		return
	}
	r.java(byCommand, argv)
	r.node(byCommand, argv)
	for i, w := range argv {
		program, rest := path.Base(w.text), argv[i+1:]
		if flags, ok := workerFlags[program]; ok {
			// Celery's other pools count threads or coroutines.
			if pool, named := flagValue(rest, "--pool", "-P"); program != "celery" || !named || pool.text == "prefork" {
				r.workers(byCommand, rest, flags)
			}
			return
		}
	}
}

func (r *reader) workers(rank rank, args []word, flags []string) {
	if w, ok := flagValue(args, flags...); ok {
		r.set(Workers, rank, w, parseCount)
	}
}

func (r *reader) java(rank rank, args []word) {
	// What follows the jar goes to the application.
	if end := slices.IndexFunc(args, func(w word) bool { return strings.HasSuffix(w.text, ".jar") }); end > 0 &&
		slices.ContainsFunc(args[:end], func(w word) bool { return w.text == "-jar" }) {
		args = args[:end]
	}
	for _, w := range args {
		for _, option := range javaOptions {
			if value, ok := strings.CutPrefix(w.text, option.prefix); ok {
				r.set(option.kind, rank, word{value, w.at}, option.parse)
			}
		}
	}
}

var javaOptions = []struct {
	prefix string
	kind   Kind
	parse  func(string) (int64, bool)
}{
	{"-Xmx", JVMHeap, parseJavaSize},
	{"-XX:MaxHeapSize=", JVMHeap, parseJavaSize},
	{"-XX:MaxRAMPercentage=", JVMHeapPercent, parsePercent},
	{"-XX:ActiveProcessorCount=", JVMProcessors, parseCount},
}

func (r *reader) node(rank rank, args []word) {
	if w, ok := flagValue(args, "--max-old-space-size", "--max_old_space_size"); ok {
		r.set(NodeHeap, rank, w, parseMebibytes)
	}
}

// flagValue returns the last value of a flag, written as --flag=4, --flag 4, -f 4 or -f4.
func flagValue(args []word, names ...string) (value word, found bool) {
	for i, w := range args {
		for _, name := range names {
			switch rest, ok := strings.CutPrefix(w.text, name); {
			case ok && rest == "" && i+1 < len(args):
				value, found = args[i+1], true
			case ok && (strings.HasPrefix(rest, "=") || len(name) == 2):
				value, found = word{strings.TrimPrefix(rest, "="), w.at}, true
			}
		}
	}
	return value, found
}
