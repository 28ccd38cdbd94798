package layout

import (
	"bytes"
	"regexp"
)

var weightEntry = regexp.MustCompile(`^['"]weight['"]: *(?:np\.\w+\()?([^,})]+)`)

// AttributeWeight gives the weight in a NetworkX dictionary, or nil. What is nested or in a string is not the edge's.
func AttributeWeight(text []byte) []byte {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '{':
			depth++
		case '}':
			depth--
		case '\'', '"':
			if depth == 1 && bytes.HasPrefix(text[i+1:], []byte("weight")) {
				if found := weightEntry.FindSubmatch(text[i:]); found != nil {
					return found[1]
				}
			}
			for i++; i < len(text) && text[i] != c; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return nil
}
