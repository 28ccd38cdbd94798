package command

import (
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/generate"
)

func newGenerate() *cobra.Command {
	return newParent("generate", "Write a synthetic graph as an edge list", newKronecker(), newPlanted(), newGrid())
}

func newKronecker() *cobra.Command {
	var (
		file  edgeFile
		graph = generate.Kronecker{EdgeFactor: 16}
	)
	cmd := &cobra.Command{
		Use:   "kronecker --scale S --output FILE",
		Short: "A power-law graph with Graph500's parameters",
		Long: `Write a power-law graph with Graph500's parameters, over 2^S shuffled ids.

Each undirected edge is written once and there are no loops, so read it with --undirected.
Scale 20 has about 16 million edges in 220 MB, and each step doubles that.`,
		Example: `  bspctl generate kronecker --scale 20 --output k20.txt
  bspctl submit pagerank --undirected --input k20.txt`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			graph.Seed = file.seed
			return file.write(cmd, graph.Edges(cmd.Context()))
		},
	}
	declareWhole(cmd.Flags(), &graph.Scale, "scale", 1, generate.MaxScale, "draw ids from 0 to 2^`S`-1")
	declareWhole(cmd.Flags(), &graph.EdgeFactor, "edge-factor", 1, 1024, "draw `N` edges per id, before repeats and loops are dropped")
	file.declare(cmd)
	require(cmd, "scale")
	return cmd
}

func newPlanted() *cobra.Command {
	var (
		file  edgeFile
		graph = generate.Planted{Degree: 20}
		truth string
	)
	cmd := &cobra.Command{
		Use:   "planted --vertices N --output FILE",
		Short: "A graph with communities that are known",
		Long: `Write a graph with planted communities, over N shuffled ids. Degrees and the sizes of the communities
follow power laws, as in the LFR benchmark. The higher --mixing is, the harder the communities are to find.

Each undirected edge is written once and there are no loops, so read it with --undirected.
--communities has the form of the result of louvain: each id, and the least id in its community.`,
		Example: `  bspctl generate planted --vertices 100000 --output edges.txt --communities truth.tsv
  bspctl submit louvain --input edges.txt --output found.tsv`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !(graph.Mixing >= 0 && graph.Mixing <= 1):
				return usagef("--mixing must be from 0 to 1")
			case graph.MinSize < 2 || graph.MinSize > graph.MaxSize:
				return usagef("--min-size must be from 2 to --max-size, which is %d", graph.MaxSize)
			case truth != "" && filepath.Clean(truth) == filepath.Clean(file.output):
				return usagef("--communities and --output must name different files")
			}
			graph.Seed = file.seed
			if truth == "" {
				return file.write(cmd, graph.Edges(cmd.Context()))
			}
			// The edges are written inside the other file's turn, so that neither is left if one is refused.
			return file.create(cmd, truth, func(w io.Writer) error {
				if err := file.write(cmd, graph.Edges(cmd.Context())); err != nil {
					return err
				}
				return graph.WriteCommunities(w)
			})
		},
	}
	declareWhole(cmd.Flags(), &graph.Vertices, "vertices", 2, 1<<generate.MaxScale, "draw ids from 0 to `N`-1")
	declareWhole(cmd.Flags(), &graph.Degree, "degree", 1, 2048, "give a vertex `N` edges on average, before repeats and loops are dropped")
	cmd.Flags().Float64Var(&graph.Mixing, "mixing", 0.3, "the `SHARE` of the edges that are drawn without regard to communities")
	cmd.Flags().IntVar(&graph.MinSize, "min-size", 50, "put at least `N` vertices in a community")
	cmd.Flags().IntVar(&graph.MaxSize, "max-size", 1000, "put at most `N` vertices in a community, but for the last, which takes any that are left")
	cmd.Flags().StringVar(&truth, "communities", "", "also write each vertex's community to this `FILE`")
	file.declare(cmd)
	require(cmd, "vertices")
	return cmd
}

func newGrid() *cobra.Command {
	var (
		file edgeFile
		side int
	)
	cmd := &cobra.Command{
		Use:   "grid --side N --output FILE",
		Short: "A square grid, whose paths are long like a road network's",
		Long: `Write a square grid whose vertices are numbered row by row from 0.

Each undirected edge is written once, so read it with --undirected.`,
		Example: `  bspctl generate grid --side 1000 --weights --output grid.txt
  bspctl submit sssp --undirected --source 0 --input grid.txt`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return file.write(cmd, generate.Grid(uint32(side))) },
	}
	declareWhole(cmd.Flags(), &side, "side", 2, generate.MaxSide, "make `N` by N vertices")
	file.declare(cmd)
	require(cmd, "side")
	return cmd
}

// edgeFile holds the flags that every generator has.
type edgeFile struct {
	output             string
	weights, overwrite bool
	seed               uint64
}

func (f *edgeFile) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.output, "output", "", "the `FILE` to write, or - for standard output")
	cmd.Flags().BoolVar(&f.overwrite, "overwrite", false, "replace the file if it exists")
	cmd.Flags().BoolVar(&f.weights, "weights", false, "give each edge a whole weight from 1 to 255")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the same seed `N` gives the same file")
	require(cmd, "output")
}

// otherFormats are extensions under which an edge list would be misread, by Lockstep or by other tools.
var otherFormats = strings.Fields(`.gz .gzip .zst .zstd .bz2 .xz .zip .parquet .json .jsonl
	.mtx .mm .graph .metis .gr .dimacs .adj .adjlist .graphml .gexf .gml .paj`)

func (f *edgeFile) write(cmd *cobra.Command, edges iter.Seq[generate.Edge]) error {
	var count int64
	err := f.create(cmd, f.output, func(w io.Writer) (err error) {
		count, err = generate.Write(cmd.Context(), w, edges, f.weights, f.seed)
		return err
	})
	if err == nil && f.output != "-" {
		tell(cmd, "Wrote %s edges to %s", humanize.Comma(count), f.output)
	}
	return err
}

func (f *edgeFile) create(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if extension := filepath.Ext(path); slices.Contains(otherFormats, strings.ToLower(extension)) {
		return usagef("generate writes a plain edge list, and %s names another format; use .txt, or --output - and a pipe", extension)
	}
	if path == "-" {
		return write(cmd.OutOrStdout())
	}
	return writeWhole(cmd.Context(), path, f.overwrite, write)
}
