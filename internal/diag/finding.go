package diag

// Severity says how much a finding matters. Higher is worse.
type Severity int

// The severities, mildest first.
const (
	Info     Severity = iota // an assumption, or something worth knowing
	Warning                  // goes wrong under load, or leaves the answer incomplete
	Critical                 // will go wrong
)

func (s Severity) String() string { return [...]string{"info", "warning", "error"}[s] }

// The ids of the findings that qualify an answer.
const (
	Assumed     = "assumed"
	NotModelled = "not-modelled"
	// Unchecked is for what could stop the change, and could not be looked into. It makes the answer no.
	Unchecked = "unchecked"
)

// Finding is something to know about input that Kubernetes accepts.
type Finding struct {
	ID       string // stable, such as "rollout-blocked"
	Severity Severity
	Object   Ref
	Pos      Pos
	Message  string // the consequence, in numbers where there are any
	Fix      string
}

// Ref names an object. Namespace is empty for cluster-wide kinds.
type Ref struct {
	Kind, Namespace, Name string
}

// String reads "Deployment shop/web" or "Node n1".
func (r Ref) String() string {
	switch {
	case r.Name == "":
		return r.Kind
	case r.Namespace == "":
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Label reads "Deployment/web", or "shop/Deployment/web" outside the default namespace.
// Commands take it as an argument in the same form.
func (r Ref) Label() string {
	if r.Namespace == "" || r.Namespace == "default" {
		return r.Kind + "/" + r.Name
	}
	return r.Namespace + "/" + r.Kind + "/" + r.Name
}
