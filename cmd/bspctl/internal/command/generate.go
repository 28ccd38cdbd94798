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
	return newParent("generate", "Write a synthetic graph as an edge list", newKronecker(), newGrid())
}

func newKronecker() *cobra.Command {
	var (
		file  edgeFile
		graph generate.Kronecker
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
			if graph.Scale < 1 || graph.Scale > generate.MaxScale {
				return usagef("--scale must be from 1 to %d", generate.MaxScale)
			}
			if graph.EdgeFactor < 1 || graph.EdgeFactor > 1024 {
				return usagef("--edge-factor must be from 1 to 1024")
			}
			graph.Seed = file.seed
			return file.write(cmd, graph.Edges(cmd.Context()))
		},
	}
	cmd.Flags().IntVar(&graph.Scale, "scale", 0, "draw ids from 0 to 2^`S`-1")
	cmd.Flags().IntVar(&graph.EdgeFactor, "edge-factor", 16, "draw `N` edges per id, before repeats and loops are dropped")
	file.declare(cmd)
	require(cmd, "scale")
	return cmd
}

func newGrid() *cobra.Command {
	var (
		file edgeFile
		side uint32
	)
	cmd := &cobra.Command{
		Use:   "grid --side N --output FILE",
		Short: "A square grid, whose paths are long like a road network's",
		Long: `Write a square grid whose vertices are numbered row by row from 0.

Each undirected edge is written once, so read it with --undirected.`,
		Example: `  bspctl generate grid --side 1000 --weights --output grid.txt
  bspctl submit sssp --undirected --source 0 --input grid.txt`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if side < 2 || side > generate.MaxSide {
				return usagef("--side must be from 2 to %d", generate.MaxSide)
			}
			return file.write(cmd, generate.Grid(side))
		},
	}
	cmd.Flags().Uint32Var(&side, "side", 0, "make `N` by N vertices")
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
var otherFormats = strings.Fields(".gz .gzip .zst .zstd .parquet .jsonl .mtx .mm .graph .metis .gr .dimacs .adj .adjlist")

func (f *edgeFile) write(cmd *cobra.Command, edges iter.Seq[generate.Edge]) error {
	if extension := filepath.Ext(f.output); slices.Contains(otherFormats, strings.ToLower(extension)) {
		return usagef("generate writes a plain edge list, and %s names another format; use .txt, or --output - and a pipe", extension)
	}
	var count int64
	write := func(w io.Writer) (err error) {
		count, err = generate.Write(cmd.Context(), w, edges, f.weights, f.seed)
		return err
	}
	if f.output == "-" {
		return write(cmd.OutOrStdout())
	}
	if err := writeWhole(cmd.Context(), f.output, f.overwrite, write); err != nil {
		return err
	}
	tell(cmd, "Wrote %s edges to %s", humanize.Comma(count), f.output)
	return nil
}
