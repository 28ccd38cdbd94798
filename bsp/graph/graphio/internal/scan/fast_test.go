package scan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// FuzzFastLoops checks that the fast loops change nothing but the speed.
func FuzzFastLoops(f *testing.F) {
	heads := []string{
		"1 2\n", "1\t2\t3\n", "a b 1\n", "a\tb\n", "src,dst\n1,2\n", "src,dst\na,b\n", ",dst,note,src,weight\n0,a,x,b,1\n",
		"src;dst;weight\n1;2;0,5\n", "p sp 50 1\n", "%%MatrixMarket matrix coordinate pattern general\n50 50 1\n",
		"source,target,type,label\na,b,Directed,\n",
	}
	rows := []string{
		"1 2\n12345678 123456789\r\n0 0\r01 2\n3 4\n", "1\t2\t3.5\n4\t5\t1e3\n6\t7\t.5\n", "a b 1\nc\u00a0 d 2\n#e f 3\ng h #\n",
		"a\tb c\n d\te \n\"f\"\tg\n", "1,2\n-1,2\n3,4,\n5, 6\n", "a,b\nsrc,dst\n\"c\",d\ne,#N/A\n", "1,a,,b,2\n2,c,\"x,y\",d,3\n",
		"1;2;1,250\n1;2;1.250\n", "a 1 2 3\nc x\na 50 51 1\n", "1 50\n0 1\n",
		"a,b,Directed,\r\n\"b\",c,Undirected,x\r\n",
		"1 2\n2 3\n3 1\n4 2\n5 5\n", "1\t3\t2\n4\t5\t6 \n7\t8\t\"9\"\n", "c d 1\ne f 2\ng h NULL\ni j 4\n", "a\tNULL\nc\te\n",
		"1,3\n5,\n4,2\n6,7.0\n", "c,e\nf,NULL\n\"NA\",g\n",
	}
	for i, text := range rows {
		for options := range uint8(16) {
			f.Add(uint8(i), options*0x11|0x20, text)
		}
	}
	f.Fuzz(func(t *testing.T, head, options uint8, text string) {
		req := layout.Request{WantWeights: options&1 != 0}
		l, err := layout.Detect(layout.Head{Data: []byte(heads[int(head)%len(heads)]), Whole: true}, req)
		if err != nil {
			t.Fatal(err)
		}
		if options&2 != 0 {
			req.Missing = []string{"NULL", "2", "d"}[:options>>4&3]
		}
		names := slices.Concat(l.Header, []string{"1", "2", "3", "4"})
		first, last := names[l.Source], names[l.Width-1]
		if options&4 != 0 {
			req.Where = fmt.Sprintf("`%s` < '3' or `%s` > 'b' or `%[1]s` is null", last, first)
		}
		if options&8 != 0 {
			req.Properties = []table.Property{{Name: first}, {Name: last, Type: table.Type(options >> 6)}}
		}
		data := []byte(text + "\n")
		if fast, slow := scanned(t, l, req, data, true), scanned(t, l, req, data, false); fast != slow {
			t.Fatalf("fast: %s\nslow: %s", fast, slow)
		}
	})
}
