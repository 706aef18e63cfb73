package manifest

import (
	"bytes"
	"path/filepath"
	"strings"

	"podfit/internal/diag"
)

// This file knows the traces that other tools leave in manifests.

// helmSource returns the template that a comment of `helm template` names, or "".
func helmSource(comment []byte) string {
	rest, ok := bytes.CutPrefix(comment, []byte("# Source: "))
	if !ok {
		return ""
	}
	name := string(bytes.TrimSpace(rest))
	// People write such comments too, mostly with a URL.
	inChart := strings.Contains(name, "/templates/") || strings.Contains(name, "/crds/")
	if !inChart || strings.Contains(name, ":") || !filepath.IsLocal(name) || printable(name) != name {
		return ""
	}
	return name
}

// logsStart is the line that `kubectl cluster-info dump` prints before each container's log.
var logsStart = []byte("==== START logs for ")

const (
	logsProblem = "this is the output of kubectl cluster-info dump, which has containers' logs between its objects"
	logsFix     = "dump it with -A --output-directory DIR and pass -f DIR -R, or use podfit snapshot"
)

// encryptedWhole reports whether SOPS has encrypted even an object's type, as it does unless told which keys to take.
func encryptedWhole(object raw) bool {
	encrypted := func(key string) bool { return bytes.HasPrefix(object.get(key).text(), []byte("ENC[")) }
	return object.get("sops") != nil && (encrypted("kind") || encrypted("apiVersion"))
}

func (l *loader) encrypted(line int) {
	const fix = "decrypt it first: sops decrypt FILE | podfit plan -f -"
	if !l.file.inFolder {
		l.fail(line, "SOPS has encrypted the whole object, its kind included", fix)
		return
	}
	l.note(diag.Finding{
		ID: "not-read", Severity: diag.Info, Pos: l.pos(line),
		Message: l.pos(line).String() + " is skipped: SOPS has encrypted it whole", Fix: "if it is more than a Secret, " + fix,
	})
}
