package splitter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func isSaved(file InputFile) bool { return savedfile.Named(file.URL) }

// SavedTasks returns the number of parts of a saved graph among files. With as many tasks, [Cut] gives each its own.
func SavedTasks(files []InputFile) int {
	return len(files) - len(slices.DeleteFunc(slices.Clone(files), isSaved))
}

// note matches the names of files that hold no edges. Any other may, since an edge list needs no ending.
var note = regexp.MustCompile(`(?i)^(readme|licen[cs]e|notice|copying)(\.txt)?$|\.(md|rst|html?|pdf|png|svg|toml|ya?ml|log|sh|py|ipynb)$`)

// withoutNotes drops the notes in the folder of a saved graph, and refuses a file there that may have been meant as more edges.
func withoutNotes(files []storage.File) (kept []storage.File, err error) {
	part := slices.IndexFunc(files, func(f storage.File) bool { return savedfile.Named(f.URL) })
	if part < 0 {
		return files, nil
	}
	folder := storage.Dir(files[part].URL)
	for _, f := range files {
		if savedfile.Named(f.URL) || !strings.HasPrefix(f.URL, folder+"/") {
			kept = append(kept, f)
		} else if !note.MatchString(storage.Base(f.URL)) {
			return nil, fmt.Errorf("%s is no part of the saved graph %s, and may hold edges that the graph lacks; move it out of that folder", f.URL, folder)
		}
	}
	return kept, nil
}
