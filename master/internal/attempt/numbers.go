package attempt

import (
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Numbers returns the figures of a summary: each line that is a number, perhaps before a remark in brackets, and
// each item of a list such as "min 0, max 7".
func Numbers(summary []wire.Fact) map[string]float64 {
	numbers := map[string]float64{}
	for _, fact := range summary {
		value, _, _ := strings.Cut(fact.Value, " (")
		if n, ok := finite(value); ok {
			numbers[fact.Name] = n
		}
		items, listed := strings.Split(value, ", "), map[string]float64{}
		for _, item := range items {
			name, figure, _ := strings.Cut(item, " ")
			if n, ok := finite(figure); ok {
				listed[fact.Name+" "+name] = n
			}
		}
		// The columns of a table without a header are listed by number, but are no figures.
		if len(listed) == len(items) && len(items) > 1 && !strings.HasSuffix(fact.Name, "columns") {
			maps.Copy(numbers, listed)
		}
	}
	return numbers
}

func finite(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}
