package docs

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryCaseOfAFaultNamesTestsThatExist(t *testing.T) {
	files := readRepository(t)
	page := files[".md"]["docs/fault-tolerance.md"]
	if cases := regexp.MustCompile("(?m)^\\| \\d+ \\|.*\\| `Test.*` \\|$").FindAllString(page, -1); len(cases) != 41 {
		t.Errorf("%d cases name a test, want 41", len(cases))
	}
	for _, name := range regexp.MustCompile(`\bTest[A-Z]\w+`).FindAllString(page, -1) {
		found := false
		for _, source := range files[".go"] {
			found = found || strings.Contains(source, "\nfunc "+name+"(")
		}
		if !found {
			t.Errorf("there is no %s", name)
		}
	}
}
