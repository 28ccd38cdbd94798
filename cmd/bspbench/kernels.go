package main

// A kernel is one algorithm, as each engine is asked for it. An engine with no words lacks it.
type kernel struct {
	name               string
	weighted, directed bool
	// program and flags are Lockstep's.
	program, flags string
	gap, grape     string
	// sums, unless it is zero, makes a value for each id of a result with other rows.
	sums sumsBy
}

var (
	// GAP's pr updates in place, so it is pr_spmv that does the same work. Tolerance 0 runs every iteration.
	pagerank = kernel{name: "PageRank ×20", program: "pagerank", flags: "--iterations 20",
		gap: "pr_spmv -i 20 -t 0", grape: "--application pagerank --pr_mr 20 --pr_d 0.85"}
	bfs = kernel{name: "BFS", program: "bfs", flags: "--source $SOURCE",
		gap: "bfs -r $SOURCE", grape: "--application bfs --bfs_source $SOURCE"}
	// 2 is the delta that GAP's own benchmark uses for its Kronecker graph.
	sssp = kernel{name: "SSSP", weighted: true, program: "sssp", flags: "--source $SOURCE",
		gap: "sssp -d 2 -r $SOURCE", grape: "--application sssp --sssp_source $SOURCE"}
	wcc  = kernel{name: "WCC", program: "wcc", gap: "cc", grape: "--application wcc"}
	cdlp = kernel{name: "CDLP ×10", program: "cdlp", flags: "--iterations 10", grape: "--application cdlp --cdlp_mr 10"}
	// GAP only counts the triangles in all.
	lcc = kernel{name: "LCC", program: "lcc", gap: "tc", grape: "--application lcc"}

	triangles = kernel{name: "Triangles", program: "triangles", gap: "tc"}

	degree = kernel{program: "degree"}

	// NetworKit's driver knows these by the names of their programs.
	analyses = []kernel{
		triangles,
		{name: "Core numbers", program: "kcore"},
		{name: "Strong components", program: "scc", directed: true},
		{name: "Louvain", program: "louvain"},
	}
)
