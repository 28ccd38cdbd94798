// Package parquet adds Parquet to what package graphio reads and writes. It is a package of its own so that
// a program that has no use for it does not link it. Import it for its effect:
//
//	import _ "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/parquet"
package parquet

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
)

func init() {
	scan.OpenParquet = open
	table.NewParquet = newWriter
	output.RegisterFooter("parquet", footer)
}
