package algo

import (
	"fmt"
	"testing"
)

func TestSignatures(t *testing.T) {
	got := map[string]string{}
	for _, program := range Programs() {
		s := program.Signature()
		got[program.Name] = fmt.Sprint(s.Columns, s.Rows)
		for _, p := range s.Parameters {
			if got[program.Name+" "+p.Name] = fmt.Sprint(p.Type, p.Columns, p.Rows); p.Type == "" {
				t.Errorf("%s --%s has a type that no other language is told of", program.Name, p.Name)
			}
		}
	}
	for name, want := range map[string]string{
		"bfs": "[depth] []", "bfs parents": "switch[parent] []", "bfs each": "switch[] [source id depth]", "bfs source": "ids[] []",
		"msf": "[] [source target weight]", "pagerank personalize": "weighted ids[] []", "pagerank weighted": "switch[] []",
	} {
		if got[name] != want {
			t.Errorf("%s is %s, want %s", name, got[name], want)
		}
	}
}
