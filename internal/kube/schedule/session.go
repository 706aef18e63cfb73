package schedule

import (
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// session is the scheduler at work on one shape. It stays open from one replica
// to the next, and its tallies follow every binding.
type session struct {
	*Scheduler
	member *member
	class  *class
	static *static
	terms  int

	tallies []*tally
	// The first hard tallies decide feasibility; the rest only score.
	hard                      int
	claims                    []*tally
	hardSpread, softSpread    []*tally
	affinity, anti, theirAnti []*tally
	preferences               []preference

	// scoring is set once the tallies that only score are there.
	scoring bool

	// ranking is nil until a pod that may go anywhere needs it.
	ranking *ranking
	fine    []*tally
	// images and claimed are worked out when a node is first scored.
	images    *imageScores
	hasImages bool
	claimed   *claimColumn
	kept      []keptLoad
}

// preference adds weight to a node's InterPodAffinity score for each pod in its domain.
type preference struct {
	*tally
	weight int64
}

// open returns the session for the pod's shape and claims.
func (s *Scheduler) open(p *cluster.Pod) *session {
	ses := s.openShape(p)
	if ses.class.claiming {
		ses.takeClaims(p)
	}
	return ses
}

func (s *Scheduler) openShape(p *cluster.Pod) *session {
	s.start()
	current := s.view != nil && s.view.epoch == s.cluster.Epoch
	if ses := s.session; current && ses != nil && ses.member.shape == p.Shape && ses.terms == s.index.terms {
		return ses
	}
	if current && s.view.columns*len(s.view.nodes) < maxCachedCells {
		s.session.close()
	} else {
		s.session.abandon()
		s.view = newView(s.cluster, s.seed)
	}
	m, v := s.index.memberOf(p), s.view
	c := s.classOf(m)
	ses := s.session // its memory serves the next
	if ses == nil {
		ses = &session{}
	}
	*ses = session{
		Scheduler: s, member: m, class: c, terms: s.index.terms,
		tallies: ses.tallies[:0], hardSpread: ses.hardSpread[:0], softSpread: ses.softSpread[:0], anti: ses.anti[:0], theirAnti: ses.theirAnti[:0],
		preferences: ses.preferences[:0], fine: ses.fine[:0],
		static: cached(v, v.statics, c.staticKey, func() *static { return newStatic(v.nodes, c, m.shape.Spec) }),
	}
	ses.tallyFilters()
	ses.hard = len(ses.tallies)
	s.session = ses
	return ses
}

func (s *session) close() {
	if s == nil {
		return
	}
	s.returnBorrowed()
	for _, t := range s.tallies {
		t.release(s.view)
	}
	s.abandon()
}

// abandon ends a session whose view is being thrown away.
func (s *session) abandon() {
	if s == nil {
		return
	}
	for _, t := range s.tallies {
		t.census.tallies = t.census.tallies[:0]
	}
}

func (s *session) attach(t tally) *tally {
	own := s.view.attach(t)
	s.tallies = append(s.tallies, own)
	return own
}

func (s *session) tally(c *census, label string) *tally {
	return s.attach(tally{census: c, topology: s.view.topology(topologyKey{label: label})})
}

func (s *session) tallyFilters() {
	c := s.class
	for _, claim := range s.Volumes.Exclusive(s.member.shape) {
		s.claims = append(s.claims, s.attach(tally{census: s.index.claims[claim], topology: s.view.topology(topologyKey{whole: true})}))
	}
	for i := range c.hardSpread {
		rule := &c.hardSpread[i]
		t := tally{census: rule.pods, topology: s.view.topology(topologyKey{label: rule.TopologyKey})}
		t.scope = s.view.scope(s.static, t.topology, rule, c.hardSpread)
		t.levels = []int32{t.scope.domains}
		s.hardSpread = append(s.hardSpread, s.attach(t))
	}
	for _, t := range c.affinity {
		s.affinity = append(s.affinity, s.tally(c.affine.census(false), t.topologyKey))
	}
	for _, t := range c.anti {
		s.anti = append(s.anti, s.tally(t.selector.census(false), t.topologyKey))
	}
	for _, matched := range s.member.selectors {
		for _, h := range matched.holders {
			if h.required && h.anti && c.profile.filters(PodAffinity.String()) {
				s.theirAnti = append(s.theirAnti, s.tally(h.pods, h.topologyKey))
			}
		}
	}
}

// tallyScores must come before any node is ranked or scored.
func (s *session) tallyScores() {
	if s.scoring {
		return
	}
	s.scoring = true
	c, m := s.class, s.member
	if !m.scored {
		m.softSpread, m.scored = s.spreadRules(c.profile, m, false), true
	}
	needed := m.softSpread
	if c.systemSpread {
		needed = nil
	}
	for i := range m.softSpread {
		rule := &m.softSpread[i]
		// For the hostname, kube-scheduler counts the node's own pods and applies no policy.
		key := topologyKey{label: rule.TopologyKey, perNode: rule.TopologyKey == corev1.LabelHostname}
		t := tally{census: rule.pods, topology: s.view.topology(key)}
		if !key.perNode {
			t.scope = s.view.scope(s.static, t.topology, rule, needed)
		}
		s.softSpread = append(s.softSpread, s.attach(t))
	}

	if c.profile.ignorePreferred && len(c.preferred) == 0 {
		return
	}
	prefer := func(pods *census, kind termKind) {
		weight := int64(kind.weight)
		switch {
		case kind.required && kind.anti:
			return
		case kind.required:
			weight = c.profile.hardAffinityWeight
		case kind.anti:
			weight = -weight
		}
		s.preferences = append(s.preferences, preference{s.tally(pods, kind.topologyKey), weight})
	}
	for _, t := range c.preferred {
		prefer(t.selector.census(false), t.termKind)
	}
	for _, matched := range s.member.selectors {
		for _, h := range matched.holders {
			prefer(h.pods, h.termKind)
		}
	}
}
