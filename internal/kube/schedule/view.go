package schedule

import (
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// view caches everything that is worked out from the set of nodes. It is thrown
// away when a node is added, cordoned or tainted, or when it has grown too large.
type view struct {
	epoch int
	nodes []*cluster.Node
	// present counts the nodes that are not gone.
	present int
	// rank breaks ties: the node with the lowest wins. byRank is its inverse.
	rank   []uint32
	byRank []int32
	log    changeLog
	loads  []load
	zones  *topology

	imageScores map[string]*imageScores
	topologies  map[topologyKey]*topology
	statics     map[string]*static
	scopes      map[scopeKey]*scope
	partitions  map[partitionKey]*partition
	interned    map[uint64]*partition
	rankings    map[rankingKey]*ranking
	// ranked has the same rankings, about in the order in which they were made.
	ranked    []*ranking
	claimed   map[claimKey]*claimColumn
	evictions map[evictionKey]*evictions
	// searched is what preemption has cost for the keys that have no evictions yet, in nodes.
	searched      map[evictionKey]int
	kept          map[int32][]keptLoad
	spreadWeights []float64
	// columns counts the cached values, each of which has an entry for every node.
	columns int

	// Scratch space that one session after another uses.
	spareTallies []*tally
	borrowed     buckets
	candidates   []candidate
	sums         []int64
	probe        probe
	splitPods    [2][]*cluster.Pod
	marks        []bool
}

// maxCachedCells bounds the memory of a view to roughly 100 MiB.
const maxCachedCells = 4 << 20

func newView(c *cluster.Cluster, seed uint64) *view {
	n := len(c.Nodes)
	v := &view{
		epoch: c.Epoch, nodes: c.Nodes, rank: make([]uint32, n), byRank: make([]int32, n), log: newChangeLog(n), loads: make([]load, n),
		imageScores: map[string]*imageScores{}, topologies: map[topologyKey]*topology{},
		statics: map[string]*static{}, scopes: map[scopeKey]*scope{}, partitions: map[partitionKey]*partition{},
		spreadWeights: make([]float64, n+2), interned: map[uint64]*partition{},
		rankings: map[rankingKey]*ranking{}, evictions: map[evictionKey]*evictions{}, borrowed: newBuckets(n), marks: make([]bool, n+1),
		claimed: map[claimKey]*claimColumn{}, searched: map[evictionKey]int{}, kept: map[int32][]keptLoad{},
	}
	for i, node := range c.Nodes {
		v.byRank[i] = int32(i)
		if !node.Gone {
			v.present++
		}
	}
	v.zones = v.topology(topologyKey{label: corev1.LabelTopologyZone})
	if seed != 0 {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(n, func(i, j int) { v.byRank[i], v.byRank[j] = v.byRank[j], v.byRank[i] })
	}
	for rank, node := range v.byRank {
		v.rank[node] = uint32(rank)
		v.noteLoad(v.nodes[node])
	}
	return v
}

// notePresence follows a node that has just left or come back. Statics and partitions take no account of that.
func (v *view) notePresence(n *cluster.Node) {
	if n.Gone {
		v.present--
	} else {
		v.present++
	}
	for _, t := range v.topologies {
		t.notePresence(n)
	}
	v.columns -= len(v.scopes)
	clear(v.scopes)
	// An image's worth depends on the share of nodes that have it.
	clear(v.imageScores)
}

func cached[K comparable, V any](v *view, cache map[K]V, key K, build func() V) V {
	value, ok := cache[key]
	if !ok {
		value = build()
		cache[key] = value
		v.columns++
	}
	return value
}

// changeLog remembers the last few nodes whose pods changed, so that a cache can catch up on them alone.
type changeLog struct {
	ring []int32
	// count is the number of changes ever, and latest each node's value of count after its last one.
	count  int
	latest []int
}

func newChangeLog(nodes int) changeLog {
	size := 16
	for size < nodes {
		size *= 2
	}
	return changeLog{ring: make([]int32, size), latest: make([]int, nodes)}
}

func (l *changeLog) add(node int) {
	l.ring[l.count&(len(l.ring)-1)] = int32(node)
	l.count++
	l.latest[node] = l.count
}

// since visits, once each, the nodes that changed after the first seen changes.
func (l *changeLog) since(seen int, visit func(node int32)) {
	if l.count-seen > len(l.ring) {
		for node, at := range l.latest {
			if at > seen {
				visit(int32(node))
			}
		}
		return
	}
	for at := seen; at < l.count; at++ {
		if node := l.ring[at&(len(l.ring)-1)]; l.latest[node] == at+1 {
			visit(node)
		}
	}
}

// topology numbers the values of one node label.
type topology struct {
	key topologyKey
	// value is each node's value, or -1 if it lacks the label. domain is the same, but -1 too for a node that is gone.
	value, domain []int32
	size          int
	// fine is set if no two nodes share a value, and total if every node has one.
	fine, total bool
}

type topologyKey struct {
	label string
	// perNode gives each labelled node its own domain, even if values repeat.
	perNode bool
	// whole puts all nodes in one domain.
	whole bool
}

func (v *view) topology(key topologyKey) *topology {
	return cached(v, v.topologies, key, func() *topology {
		t := &topology{key: key, value: make([]int32, len(v.nodes)), domain: make([]int32, len(v.nodes)), fine: true, total: true}
		numbers := map[string]int32{}
		for i, n := range v.nodes {
			value, ok := n.Object.Labels[key.label]
			switch number, seen := numbers[value]; {
			case !ok && !key.whole:
				t.value[i], t.total = -1, false
			case seen:
				t.value[i], t.fine = number, false
			default:
				if t.value[i] = int32(t.size); !key.perNode {
					numbers[value] = t.value[i]
				}
				t.size++
			}
			t.notePresence(n)
		}
		return t
	})
}

func (t *topology) notePresence(n *cluster.Node) {
	if t.domain[n.Index] = t.value[n.Index]; n.Gone {
		t.domain[n.Index] = -1
	}
}

// scope is the nodes whose pods a spread constraint counts.
type scope struct {
	nodes []bool
	// domains counts the distinct values among them.
	domains int32
}

type scopeKey struct {
	static              *static
	topology            *topology
	labels              string
	selected, tolerated bool
}

// scope leaves out the nodes that the rule's policies exclude, and those that lack a label of any rule in needed.
func (v *view) scope(s *static, t *topology, rule *spreadRule, needed []spreadRule) *scope {
	key := scopeKey{
		static: s, topology: t,
		selected:  rule.NodeAffinityPolicy == nil || *rule.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor,
		tolerated: rule.NodeTaintsPolicy != nil && *rule.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor,
	}
	for i := range needed {
		if i > 0 {
			key.labels += " "
		}
		key.labels += needed[i].TopologyKey
	}
	return cached(v, v.scopes, key, func() *scope {
		out, seen := &scope{nodes: make([]bool, len(v.nodes))}, make([]bool, t.size)
		others := make([]*topology, len(needed))
		for j := range needed {
			others[j] = v.topology(topologyKey{label: needed[j].TopologyKey})
		}
		for i := range v.nodes {
			in := t.domain[i] >= 0 && (!key.selected || s.nodes[i].selected) && (!key.tolerated || s.nodes[i].tolerated)
			for _, other := range others {
				in = in && other.domain[i] >= 0
			}
			if out.nodes[i] = in; in && !seen[t.domain[i]] {
				seen[t.domain[i]] = true
				out.domains++
			}
		}
		return out
	})
}
