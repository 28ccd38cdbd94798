package layout

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

var bySuffix = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".mtx": "mtx", ".mm": "mtx", ".graph": "metis", ".metis": "metis",
	".gr": "dimacs", ".dimacs": "dimacs", ".adj": "adjacency", ".adjlist": "adjacency", ".parquet": "parquet",
}

// Named gives the format that a file's name stands for, or "".
func Named(name string) string { return bySuffix[suffix(name)] }

func suffix(name string) string { return strings.ToLower(path.Ext(record.Unpacked(name))) }

// format is what the user, else the banner, else the name says. It is "" for a plain list.
func (d *detector) format() (string, error) {
	text := d.Data[d.at:]
	if err := record.Binary(text); err != nil || d.req.Format != "" {
		return d.req.Format, err
	}
	named := Named(d.req.Name)
	for _, f := range foreign {
		if slices.Contains(strings.Fields(f.suffixes), suffix(d.req.Name)) || f.start(bytes.TrimSpace(text)) {
			return "", fmt.Errorf("the file is %s, which Lockstep does not read; export its edges as CSV, or pass --format if it is something else", f.name)
		}
	}
	switch {
	case prose.MatchString(d.req.Name):
		return "", errors.New("the file is named like a document, not a graph; choose the graph's files in --input, by name or with a glob")
	case bytes.HasPrefix(text, []byte("version https://git-lfs.")):
		return "", errors.New("the file is a Git LFS pointer; fetch the real one with git lfs pull")
	case d.req.Vertices && named != "csv" && named != "tsv":
		return "", nil
	case d.req.Vertices: // The banners are those of edges.
	case marketBanner.Match(text):
		return "mtx", nil
	case konectBanner.Match(text):
		return "konect", nil
	case dimacsBanner.Match(text):
		return "dimacs", nil
	}
	return named, nil
}

var prose = regexp.MustCompile(`(?i)^(readme|licen[cs]e)(\.|$)|[-_.]readme(\.txt)?$|\.md$`)

// foreign lists the formats that are refused, since they would pass for lists of words.
var foreign = []struct {
	name, suffixes string
	start          func([]byte) bool
}{
	{"HTML", ".html .htm", opens("<!doctype html", "<html")},
	{"XML other than GraphML or GEXF", ".xml", opens("<?xml", "<!doctype", "<graphml", "<gexf")},
	{"JSON Lines, or JSON other than a node-link graph", ".json .jsonl .ndjson", regexp.MustCompile(`^(\{\s*"|\[\s*[\[{])`).Match},
	{"DOT", ".dot .gv", regexp.MustCompile(`^(?i:strict\s+)?(?i:(di)?graph)(\s+\S+)?\s*\{`).Match},
	{"GDF", ".gdf", opens("nodedef>")},
	{"Ligra's format", "", opens("adjacencygraph", "weightedadjacencygraph")},
	{"LGL", ".lgl", opens()}, {"TGF", ".tgf", opens()}, {"SIF", ".sif", opens()}, {"RDF", ".nt .ttl", opens()},
}

func opens(starts ...string) func([]byte) bool {
	return func(text []byte) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return bytes.EqualFold(text[:min(len(text), len(start))], []byte(start)) })
	}
}
