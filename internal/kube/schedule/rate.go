package schedule

import (
	"cmp"

	"podfit/internal/kube/cluster"
)

// rate gives each node its entry in a ranking: its local score, or 0 if it has no room.
func (s *session) rate(nodes []int32, entries []entry) {
	f := s.class.fit
	if f.usual {
		s.rateUsual(nodes, entries)
	} else {
		for i, node := range nodes {
			entries[i] = s.exactEntry(node)
		}
	}
	if f.usual && len(f.ports)+len(f.needs.Other) > 0 {
		for i, node := range nodes {
			if n := s.view.nodes[node]; entries[i] != 0 && f.filter(n, &n.Used.Requests, n.Pods) != 0 {
				entries[i] = 0
			}
		}
	}
	if images := s.imageScores(); images != nil {
		for i, node := range nodes {
			entries[i] = entries[i].plus(f.profile.weights[Images] * images.at(int(node)))
		}
	}
	if f.claiming {
		scores := s.claimScores()
		for i, node := range nodes {
			entries[i] = entries[i].plus(int64(scores[node]))
		}
	}
}

// entryFor rates one node.
func (s *session) entryFor(node int32) entry {
	var entries [1]entry
	s.rate([]int32{node}, entries[:])
	return entries[0]
}

// exactEntry rates a node by its resources and ports alone.
func (s *session) exactEntry(node int32) entry {
	n, f := s.view.nodes[node], s.class.fit
	if n.Gone || f.filter(n, &n.Used.Requests, n.Pods) != 0 {
		return 0
	}
	return newEntry(f.profile.weights[Fit]*f.fitScore(n)+f.profile.weights[Balanced]*f.balanceScore(n), s.view.rank[node])
}

// claimColumn has what some claims make of each node, whatever the size of their pod.
type claimColumn struct {
	// scores are weighted, or negative for a node that does not serve the claims.
	scores []int32
	// volumes has the verdict of filterVolumes on each node as it is.
	volumes []verdict
	// binding has that of filterBinding, if it never changes.
	binding []verdict
	seen    int
	// served counts, in each cell of the partition that was counted last, the nodes whose score is not negative.
	counted *partition
	served  []int
}

type claimKey struct {
	profile *profile
	static  *static
	Claims
}

// prepareScan lets filterVolumes answer from the column, ahead of a look at every node.
func (s *session) prepareScan() {
	if _, few := s.fewNodes(); s.class.fit.claims.Volumes != nil && !few || s.claimed != nil {
		s.claimScores()
	}
}

// filterVolumes is the fit's, unless the column has the answer.
func (s *session) filterVolumes(n *cluster.Node, pods []*cluster.Pod) verdict {
	asItIs := len(pods) == len(n.Pods) && (len(pods) == 0 || &pods[0] == &n.Pods[0])
	if c := s.claimed; c != nil && c.seen == s.view.log.count && asItIs && !n.Gone {
		return c.volumes[n.Index]
	}
	return s.class.fit.filterVolumes(n, pods)
}

// claimScores brings the column of the session's claims up to date.
func (s *session) claimScores() []int32 {
	if s.claimed == nil {
		s.claimed = cached(s.view, s.view.claimed, claimKey{s.class.fit.profile, s.static, s.class.fit.claims}, s.newClaimColumn)
	}
	if c := s.claimed; c.seen != s.view.log.count {
		s.view.log.since(c.seen, func(node int32) {
			was := c.scores[node] < 0
			if s.judgeClaims(c, node); was != (c.scores[node] < 0) {
				c.counted = nil
			}
		})
		c.seen = s.view.log.count
	}
	return s.claimed.scores
}

func (s *session) newClaimColumn() *claimColumn {
	nodes, f := s.view.nodes, s.class.fit
	c := &claimColumn{scores: make([]int32, len(nodes)), volumes: make([]verdict, len(nodes)), seen: s.view.log.count}
	if need := f.claims.Volumes; need != nil && need.Settled() {
		c.binding = make([]verdict, len(nodes))
	}
	for i, n := range nodes {
		if c.binding != nil {
			c.binding[i] = f.filterBinding(n)
		}
		s.judgeClaims(c, int32(i))
	}
	return c
}

func (s *session) judgeClaims(c *claimColumn, node int32) {
	n, f := s.view.nodes[node], s.class.fit
	if c.scores[node] = -1; s.static.nodes[node].early != 0 {
		return
	}
	if c.binding != nil {
		c.volumes[node] = cmp.Or(f.filterLimits(n, n.Pods), c.binding[node])
	} else {
		c.volumes[node] = f.filterVolumes(n, n.Pods)
	}
	if c.volumes[node] == 0 && (f.claims.Devices == nil || !n.Gone && f.filterDevices(n) == 0) {
		c.scores[node] = int32(f.storageScore(n))
	}
}
