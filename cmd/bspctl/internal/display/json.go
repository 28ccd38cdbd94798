package display

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
)

// JSON writes v, indented. It also escapes the characters that JSON allows bare but a terminal obeys.
func JSON(w io.Writer, v any) error { return writeJSON(w, v, "  ") }

func writeJSON(w io.Writer, v any, indent string) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r != '\n' && terminal.Obeys(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}
