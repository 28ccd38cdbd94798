package layout

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Head is the start of a file's text, in whole lines. Data is empty or ends with a line end.
type Head struct {
	Data []byte
	// Whole is set if the file has no more.
	Whole bool
	// Last is set if the head will not be made longer.
	Last bool
}

// ErrShortHead asks for a longer head.
var ErrShortHead = errors.New("the head of the file holds too few rows")

var bySuffix = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".mtx": "mtx", ".mm": "mtx", ".graph": "metis", ".metis": "metis",
	".gr": "dimacs", ".dimacs": "dimacs", ".adj": "adjacency", ".adjlist": "adjacency", ".parquet": "parquet",
}

// Named gives the format that a file's name stands for, or "".
func Named(name string) string { return bySuffix[suffix(name)] }

func suffix(name string) string { return strings.ToLower(path.Ext(record.Unpacked(name))) }

// Detect works out the layout of a text file. An error about one line is a [*record.Error].
func Detect(head Head, req Request) (*Layout, error) {
	d := &detector{Head: head, req: req, at: record.PastMark(head.Data, 0)}
	for range req.Skip {
		if d.at = record.NextLine(d.Data, d.at); d.at == len(d.Data) {
			break
		}
	}
	if d.at == len(d.Data) && !d.Whole {
		return nil, ErrShortHead
	}
	inFolders := func(name string) bool { return find(d.folderKeys(), name) != nil }
	d.wanted = slices.DeleteFunc(slices.Clone(req.Columns), func(name string) bool { return isPosition(name) || inFolders(name) })
	d.byName = len(d.wanted) > 0
	if condition, err := filter.Parse(req.Where); err == nil && !d.byName { // its faults are the scanner's to report
		d.wanted = slices.DeleteFunc(slices.Clone(condition.Columns()), func(name string) bool { return isPosition(name) || inFolders(name) })
	}
	format, err := d.format()
	if err != nil {
		return nil, err
	}
	switch format {
	case "mtx":
		return d.matrixMarket()
	case "metis":
		return d.metis()
	case "dimacs":
		return d.dimacs()
	case "konect":
		return d.konect()
	case "adjacency":
		return d.adjacency()
	case "parquet":
		return nil, errors.New("the file is not Parquet, or is compressed as a whole, which Parquet does not allow")
	}
	d.table = format == "csv" || format == "tsv"
	if req.Vertices {
		return d.vertices()
	}
	l, err := d.edges()
	if err == nil && req.Format == "" {
		d.snap(l)
	}
	return l, err
}

// detector is a head being read from at on.
type detector struct {
	Head
	req Request
	at  int
	// table is set if the name or the user says that the file is CSV or TSV.
	table bool
	// wanted has the names that a header must supply: those in --columns if byName is set, else those in --where.
	wanted []string
	byName bool
}

func (d *detector) folderKeys() (keys []string) {
	for _, folder := range d.req.Folders {
		keys = append(keys, folder.Key)
	}
	return keys
}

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
	case d.req.Vertices:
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

// line gives the next line that is neither blank nor starts with one of the comment bytes, as words.
func (d *detector) line(comments string) (words []string, offset int64, err error) {
	for d.at < len(d.Data) {
		start := d.at
		d.at = record.NextLine(d.Data, start)
		words = strings.Fields(string(d.Data[start:d.at]))
		if len(words) > 0 && strings.IndexByte(comments, words[0][0]) < 0 {
			return words, int64(start), nil
		}
	}
	if !d.Whole {
		return nil, 0, ErrShortHead
	}
	return nil, int64(d.at), nil
}
