package splitter

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
)

func isSaved(file InputFile) bool { return savedfile.Named(file.URL) }

// SavedTasks returns the number of parts of a saved graph among files. With as many tasks, [Cut] gives each its own.
func SavedTasks(files []InputFile) int {
	return len(files) - len(slices.DeleteFunc(slices.Clone(files), isSaved))
}
