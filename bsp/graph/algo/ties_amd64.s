#include "textflag.h"

// func addEdges(table []tie, taken []uint32, row []graph.Vertex, weights []float64, group []slot) int
TEXT ·addEdges(SB), NOSPLIT, $0-128
	MOVQ table_base+0(FP), R8
	MOVQ table_len+8(FP), R9
	DECQ R9
	MOVQ taken_base+24(FP), R12
	MOVQ taken_len+32(FP), R10
	MOVQ row_base+48(FP), SI
	MOVQ row_len+56(FP), CX
	MOVQ weights_base+72(FP), R11
	MOVQ group_base+96(FP), DI
	MOVQ $0x9e3779b97f4a7c15, R13
	LEAQ (SI)(CX*4), SI
	LEAQ (R11)(CX*8), R11
	NEGQ CX                       // counts up to 0
	JEQ  done
	PCALIGN $64

edge:
	MOVL  (SI)(CX*4), AX
	MOVL  (DI)(AX*4), AX
	INCL  AX                      // the key
	MOVQ  R13, BX
	IMULQ AX, BX
	SHRQ  $32, BX

probe:
	ANDQ    R9, BX
	MOVL    BX, (R12)(R10*4)
	LEAQ    (BX)(BX*1), R15       // a tie has two words
	MOVL    (R8)(R15*8), DX
	CMPL    DX, $1                // sets the carry if the place is free
	CMOVLCS AX, DX
	ADCQ    $0, R10
	CMPL    DX, AX
	JNE     occupied
	MOVL    AX, (R8)(R15*8)
	MOVSD   (R11)(CX*8), X0
	ADDSD   8(R8)(R15*8), X0
	MOVSD   X0, 8(R8)(R15*8)
	INCQ    CX
	JNE     edge

done:
	MOVQ R10, ret+120(FP)
	RET

occupied:
	INCQ BX
	JMP  probe

// func prefetchRow(row []graph.Vertex, weights []float64, degree *float64)
TEXT ·prefetchRow(SB), NOSPLIT, $0-56
	MOVQ    degree+48(FP), AX
	PREFETCHT0 (AX)
	MOVQ    row_base+0(FP), SI
	MOVQ    row_len+8(FP), CX
	MOVQ    weights_base+24(FP), DI
	MOVQ    $128, AX              // The processor fetches the rest of a long row by itself.
	CMPQ    CX, AX
	CMOVQGT AX, CX
	PREFETCHT0 -4(SI)(CX*4)
	TESTQ   DI, DI
	JEQ     line
	PREFETCHT0 (DI)
	PREFETCHT0 64(DI)

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	SUBQ       $16, CX
	JGT        line
	RET
