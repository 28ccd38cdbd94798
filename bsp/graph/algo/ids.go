package algo

// The lists of ids that options take: ids, commas, weights and files.

import (
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/idfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// resolveIDs leaves nothing but exact ids in the options of the programs. It is collective.
func (r *planRun) resolveIDs() error {
	for _, s := range r.stages {
		if s.keep != nil {
			continue
		}
		for _, o := range optionsOf(s.step.options()) {
			words, _ := o.value.Interface().([]string)
			if !slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, "@,=") }) {
				continue
			}
			g, err := r.loaded.View(0)
			if err != nil {
				return err
			}
			list := idList{g: g, mayWeigh: setWeights(s.step.options(), o.name, nil)}
			if each, ok := optionNamed(s.step.options(), "each"); ok {
				list.apart = each.value.Bool()
			}
			if err := list.read(words); err != nil {
				return s.located(fmt.Errorf("--%s: %w", o.name, err))
			}
			if o.value.Set(reflect.ValueOf(list.ids)); list.weighted {
				setWeights(s.step.options(), o.name, list.weights)
			}
			if list.files != nil {
				g.Peer().Summarize(r.label(s)+o.name, strings.Join(list.files, "; "))
			}
		}
	}
	return nil
}

// An idList is what the user's words for some vertices stand for.
type idList struct {
	g                  *graph.Graph
	mayWeigh, weighted bool
	ids                []string
	weights            []float64
	// apart is set if each id is taken by itself, so that a file's second column is of no use.
	apart bool
	// files describes those that were read.
	files []string
}

// read takes each word as the first of these that fits: an id, @FILE, several words with commas between, or ID=WEIGHT.
// So an id may hold any of those signs. It is collective.
func (l *idList) read(words []string) (err error) {
	for i, key := range l.g.Keys(words) {
		word := words[i]
		name, isFile := idfile.SideFile(strings.TrimSpace(word))
		path, unsent := l.g.Peer().SideFile(name)
		switch pieces := strings.Split(word, ","); {
		case key != graph.NoKey:
			l.add(word, 1)
		case isFile && unsent == nil:
			err = l.readFile(strings.TrimSpace(word)[1:], path)
		case len(pieces) > 1 || word != strings.TrimSpace(word):
			for k := range pieces {
				pieces[k] = strings.TrimSpace(pieces[k])
			}
			err = l.read(pieces)
		case l.mayWeigh && strings.Contains(word, "="):
			err = l.readWeighted(word)
		case isFile:
			err = fmt.Errorf("the graph has no vertex %q, and no file %s was found where the job was submitted", word, word[1:])
		default:
			err = errNoVertex(word)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *idList) add(id string, weight float64) {
	l.ids, l.weights = append(l.ids, id), append(l.weights, weight)
}

func (l *idList) readWeighted(word string) error {
	sign := strings.LastIndexByte(word, '=')
	weight := number(strings.TrimSpace(word[sign+1:]))
	if valid := weight >= 0 && weight <= math.MaxFloat64; !valid {
		return fmt.Errorf("%w, and what follows its = is no weight, which is a number of 0 or more", errNoVertex(word))
	}
	l.add(strings.TrimSpace(word[:sign]), weight)
	l.weighted = true
	return nil
}

func (l *idList) readFile(name, path string) error {
	file, err := storage.Local{}.Stat(l.g.Peer().Context(), path)
	if err != nil {
		return err
	}
	if err := l.checkComments(name, path); err != nil {
		return err
	}
	list, err := l.readLinesOrColumns(file)
	if err != nil { // The user knows the file by its name, and not by where this task has its copy.
		return errors.New(strings.ReplaceAll(err.Error(), file.URL, name))
	}
	if err := l.checkFound(name, list); err != nil {
		return err
	}
	var weights []float64
	if l.mayWeigh && !l.apart {
		if weights, err = list.Weights(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	note := fmt.Sprintf("%d from %s", len(list.IDs), name)
	if list.Header != "" {
		note += ", under the header " + list.Header
	}
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(list.IDs))
	} else {
		l.weighted, note = true, note+", weighted by the second column"
	}
	l.ids, l.weights, l.files = append(l.ids, list.IDs...), append(l.weights, weights...), append(l.files, note)
	return nil
}

// readLinesOrColumns lets the graph tell whether a line such as "Gate 1" is one id or two cells. It is collective.
func (l *idList) readLinesOrColumns(file storage.File) (graphio.List, error) {
	ctx := l.g.Peer().Context()
	columns, err := graphio.ReadList(ctx, storage.Local{}, file)
	lines, notLines := graphio.ReadLines(ctx, storage.Local{}, file)
	if notLines != nil || err == nil && slices.Equal(lines.IDs, columns.IDs) {
		return columns, err
	}
	if found := len(l.vertices(columns.IDs)); err != nil || found < len(columns.IDs) {
		if whole := len(l.vertices(lines.IDs)); whole > found || whole == len(lines.IDs) {
			return lines, nil
		}
		return columns, err
	}
	// The columns fit. One longer id is still a doubt, since the lines may fail only by a typing error or a weight.
	const marks = " \t,;|"
	var longer []string
	taken := slices.Sorted(slices.Values(columns.IDs))
	for _, line := range lines.IDs {
		for _, id := range []string{line, strings.TrimSpace(line[:max(0, strings.LastIndexAny(line, marks))])} {
			if _, ok := slices.BinarySearch(taken, id); ok || !strings.ContainsAny(id, marks) {
				break
			}
			longer = append(longer, id)
		}
	}
	if longer = l.vertices(longer); len(longer) > 0 {
		return columns, fmt.Errorf("%s: %q could be one id or an id and a further column, and the graph has both vertices; put each id in double quotes", file.URL, longer[0])
	}
	return columns, nil
}

// vertices returns those of some ids that the graph has. It is collective.
func (l *idList) vertices(ids []string) (found []string) {
	for i, key := range l.g.Keys(ids) {
		if key != graph.NoKey {
			found = append(found, ids[i])
		}
	}
	return found
}

var commentedID = regexp.MustCompile(`(?m)^\x{feff}?([#%][^\s,;|]+)`)

// checkComments refuses a file in which an id, such as a hashtag, would pass for a comment. It is collective.
func (l *idList) checkComments(name, path string) error {
	text, err := os.ReadFile(path)
	var words []string
	for _, match := range commentedID.FindAllSubmatch(text, -1) {
		words = append(words, string(match[1]))
	}
	if words = l.vertices(words); len(words) > 0 {
		return fmt.Errorf("%s: a line starts with %s, which could be a comment or that vertex; put the id in double quotes, or remove the line", name, words[0])
	}
	return err
}

// checkFound refuses a file with ids that the graph lacks. It is collective.
func (l *idList) checkFound(name string, list graphio.List) error {
	keys := l.g.Keys(list.IDs)
	first := slices.Index(keys, graph.NoKey)
	if first < 0 {
		return nil
	}
	err := fmt.Errorf("%s: %w", name, errNoVertex(list.IDs[first]))
	switch lacking := len(slices.DeleteFunc(keys, func(k graph.Key) bool { return k != graph.NoKey })); {
	case lacking > 1:
		return fmt.Errorf("%w, and lacks %d of the %d ids in the file's first column", err, lacking, len(list.IDs))
	case first == 0 && list.Header == "":
		return fmt.Errorf(`%w; if that is a header, change it to "id"`, err)
	}
	return err
}
