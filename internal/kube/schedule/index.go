package schedule

import (
	"bytes"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/volumes"
)

// index joins selectors to the shapes that they match, once, and then counts
// the matching pods on each node as they come and go.
type index struct {
	volumes    *volumes.Ledger
	namespaces map[string]map[string]string
	members    cluster.PerShape[member]
	all        []*member
	selectors  map[string]*selector
	postings   map[label]*posting
	// wide are the selectors that reach into namespaces by label, and so have no posting.
	wide    []*selector
	claims  map[string]*census
	fits    map[fitKey]*fit
	claimed map[claimedFit]*fit
	// terms counts the holders, so that a session can tell when it has missed one.
	terms int
	// lastStatic is the staticKey that the next class most likely shares.
	lastStatic string
	// key is scratch space.
	key bytes.Buffer
}

// label is a key and value in a namespace. With no key it stands for the whole namespace.
type label struct{ namespace, key, value string }

// posting lists the members that have a label, and the selectors that need it.
type posting struct {
	members   []*member
	selectors []*selector
}

// member is a shape as the index knows it.
type member struct {
	shape     *cluster.Shape
	owner     *cluster.Owner
	placed    []*cluster.Pod
	selectors []*selector
	// censuses are those that count this shape's pods.
	censuses []*census
	budgets  []*Budget
	terms    []term
	class    *class
	// softSpread is resolved when the shape is first scored, which that of a finding's trial mostly never is.
	softSpread []spreadRule
	scored     bool
}

// selector matches the pods that all its queries match.
type selector struct {
	queries []query
	members []*member
	// counted holds the census of every match, then that of the matches that are not terminating.
	counted [2]*census
	holders []*holder
	service map[string]string
	budgets []*Budget
}

// term is an inter-pod rule with its selector resolved.
type term struct {
	termKind
	query    query
	selector *selector
}

type termKind struct {
	topologyKey    string
	anti, required bool
	weight         int32
}

// holder counts the placed pods that carry one term.
type holder struct {
	termKind
	pods *census
}

func newIndex(set *object.Set, ledger *volumes.Ledger) *index {
	workloads := len(set.Deployments) + len(set.StatefulSets)
	x := &index{
		volumes: ledger, claimed: map[claimedFit]*fit{}, namespaces: map[string]map[string]string{},
		selectors: make(map[string]*selector, 2*workloads), postings: make(map[label]*posting, 3*workloads),
		claims: map[string]*census{}, fits: map[fitKey]*fit{},
	}
	for _, item := range set.Namespaces {
		maps.Copy(x.namespaceLabels(item.Obj.Name), item.Obj.Labels)
	}
	for _, item := range set.Services {
		if picks := item.Obj.Spec.Selector; len(picks) > 0 {
			x.selector(query{namespaces: []string{item.Obj.Namespace}, rules: cluster.Equalities(picks)}).service = picks
		}
	}
	return x
}

func (x *index) namespaceLabels(name string) map[string]string {
	if x.namespaces[name] == nil {
		x.namespaces[name] = map[string]string{corev1.LabelMetadataName: name}
	}
	return x.namespaces[name]
}

func (x *index) posting(l label) *posting {
	p := x.postings[l]
	if p == nil {
		p = &posting{}
		x.postings[l] = p
	}
	return p
}

func (x *index) memberOf(p *cluster.Pod) *member {
	shape := p.Shape
	m := x.members.Of(shape)
	if m.shape != nil {
		return m
	}
	m.shape, m.owner, x.all = shape, p.Owner, append(x.all, m)
	post := func(l label) {
		posting := x.posting(l)
		posting.members = append(posting.members, m)
		for _, s := range posting.selectors {
			x.join(s, m)
		}
	}
	post(label{namespace: shape.Namespace})
	for key, value := range shape.Labels {
		post(label{shape.Namespace, key, value})
	}
	for _, s := range x.wide {
		x.join(s, m)
	}
	for _, t := range cluster.AffinityTerms(shape.Spec) {
		x.hold(m, t)
	}
	for _, claim := range x.volumes.Exclusive(shape) {
		if x.claims[claim] == nil {
			x.claims[claim] = newCensus()
		}
		m.enrol(x.claims[claim])
	}
	return m
}

// hold records that the member's pods carry a term.
func (x *index) hold(m *member, t cluster.AffinityTerm) {
	q := query{namespaces: t.Namespaces, rules: cluster.RulesOf(t.LabelSelector).
		WithOwn(t.MatchLabelKeys, metav1.LabelSelectorOpIn, m.shape.Labels).
		WithOwn(t.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, m.shape.Labels)}
	if t.NamespaceSelector != nil {
		q.anyNamespace, q.namespaceRules = true, cluster.RulesOf(t.NamespaceSelector)
	} else if len(q.namespaces) == 0 {
		q.namespaces = []string{m.shape.Namespace}
	}
	kind, s := termKind{t.TopologyKey, t.Anti, t.Required, t.Weight}, x.selector(q)
	m.terms = append(m.terms, term{kind, q, s})
	at := slices.IndexFunc(s.holders, func(h *holder) bool { return h.termKind == kind })
	if at < 0 {
		at, s.holders = len(s.holders), append(s.holders, &holder{kind, newCensus()})
		x.terms++
	}
	m.enrol(s.holders[at].pods)
}

// selector interns the conjunction of queries.
func (x *index) selector(queries ...query) *selector {
	x.key.Reset()
	for i := range queries {
		queries[i].writeKey(&x.key)
	}
	if s := x.selectors[string(x.key.Bytes())]; s != nil {
		return s
	}
	s := &selector{queries: queries}
	x.selectors[x.key.String()] = s
	if queries[0].anyNamespace {
		x.wide = append(x.wide, s)
		for _, m := range x.all {
			x.join(s, m)
		}
		return s
	}
	for _, namespace := range distinct(queries[0].namespaces) {
		for _, posting := range x.narrowest(namespace, queries[0].rules) {
			posting.selectors = append(posting.selectors, s)
			for _, m := range posting.members {
				x.join(s, m)
			}
		}
	}
	return s
}

func distinct(words []string) []string {
	if len(words) < 2 {
		return words
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// narrowest returns the shortest postings that between them list every possible match.
func (x *index) narrowest(namespace string, rs cluster.Rules) []*posting {
	best, least := []*posting{x.posting(label{namespace: namespace})}, math.MaxInt
	for _, r := range rs {
		if r.Operator != metav1.LabelSelectorOpIn {
			continue
		}
		var postings []*posting
		size := 0
		for _, value := range distinct(r.Values) {
			p := x.posting(label{namespace, r.Key, value})
			postings, size = append(postings, p), size+len(p.members)+len(p.selectors)
		}
		if size < least {
			best, least = postings, size
		}
	}
	return best
}

func (x *index) matches(s *selector, shape *cluster.Shape) bool {
	for i := range s.queries {
		q := &s.queries[i]
		inside := slices.Contains(q.namespaces, shape.Namespace) ||
			q.anyNamespace && q.namespaceRules.Match(x.namespaceLabels(shape.Namespace))
		if !inside || !q.rules.Match(shape.Labels) {
			return false
		}
	}
	return true
}

// join links a selector and a member if they match. One of the two is new, so no pod needs counting yet.
func (x *index) join(s *selector, m *member) {
	if !x.matches(s, m.shape) {
		return
	}
	s.members, m.selectors = append(s.members, m), append(m.selectors, s)
	m.budgets = append(m.budgets, s.budgets...)
	for _, c := range s.counted {
		if c != nil {
			m.enrol(c)
		}
	}
}
