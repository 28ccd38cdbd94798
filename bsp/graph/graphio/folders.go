package graphio

import (
	"net/url"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// hiveNull is the value in the name of a folder whose rows have none.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// folderColumns gives the columns that the key=value folders above a file supply. Those outside the input count only
// if the request names them, so that where a file happens to lie cannot change how it is read.
func folderColumns(r storage.Range, req layout.Request) (folders []layout.Folder) {
	names := strings.Split(storage.Path(storage.Dir(r.File.URL)), "/")
	for i, name := range names {
		key, value, ok := strings.Cut(name, "=")
		if key = unescaped(key); !ok || key == "" || i < len(names)-r.Depth && !asksFor(req, key) {
			continue
		}
		if value == hiveNull {
			value = ""
		}
		folders = slices.DeleteFunc(folders, func(outer layout.Folder) bool { return outer.Key == key })
		folders = append(folders, layout.Folder{Key: key, Value: unescaped(value)})
	}
	return folders
}

// unescaped undoes Hive's escapes. A name with a stray percent sign was typed, and means what it says.
func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func asksFor(req layout.Request, column string) bool {
	condition, err := filter.Parse(req.Where)
	return err == nil && slices.Contains(condition.Columns(), column) || slices.Contains(req.Columns, column) ||
		slices.ContainsFunc(req.Properties, func(p Property) bool { return strings.EqualFold(p.Name, column) })
}
