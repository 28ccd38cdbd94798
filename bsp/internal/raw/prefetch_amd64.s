#include "textflag.h"

// ADD adds the value of the n-th index from SI to sum, and prefetches the value of the index 128 later.
#define ADD(n, sum) \
	MOVL       (4*(n+128))(SI), BX \
	PREFETCHT0 (DI)(BX*8)          \
	MOVL       (4*n)(SI), AX       \
	ADDSD      (DI)(AX*8), sum

// func sumRows(sums []float64, values *float64, offsets *int64, indices unsafe.Pointer)
TEXT ·sumRows(SB), NOSPLIT, $0-48
	MOVQ sums_base+0(FP), R8
	MOVQ sums_len+8(FP), R9
	MOVQ values+24(FP), DI
	MOVQ offsets+32(FP), R10
	MOVQ indices+40(FP), SI
	MOVQ (R10), AX
	LEAQ (SI)(AX*4), SI

row:
	SUBQ  $1, R9
	JLT   done
	MOVQ  8(R10), CX
	SUBQ  (R10), CX  // the indices left in this row
	XORPS X0, X0
	XORPS X1, X1
	XORPS X2, X2
	XORPS X3, X3

fours:
	CMPQ CX, $4
	JLT  ones

	// The indices are read once, so they should not push values out of the caches.
	PREFETCHNTA 2560(SI)
	ADD(0, X0)
	ADD(1, X1)
	ADD(2, X2)
	ADD(3, X3)
	ADDQ        $16, SI
	SUBQ        $4, CX
	JMP         fours

ones:
	SUBQ $1, CX
	JLT  store
	ADD(0, X0)
	ADDQ $4, SI
	JMP  ones

store:
	ADDSD X1, X0
	ADDSD X3, X2
	ADDSD X2, X0
	MOVSD X0, (R8)
	ADDQ  $8, R8
	ADDQ  $8, R10
	JMP   row

done:
	RET

// func prefetch(start unsafe.Pointer, bytes uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ bytes+8(FP), BX
	ADDQ AX, BX
	ANDQ $~63, AX

line:
	CMPQ       AX, BX
	JCC        done
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	JMP        line

done:
	RET

// func prefetchAt64(start unsafe.Pointer, size uintptr, indices []int64)
TEXT ·prefetchAt64(SB), NOSPLIT, $0-40
	MOVQ start+0(FP), DI
	MOVQ size+8(FP), DX
	MOVQ indices_base+16(FP), SI
	MOVQ indices_len+24(FP), CX

next:
	SUBQ       $1, CX
	JLT        done
	MOVQ       (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $8, SI
	JMP        next

done:
	RET

// func prefetchAt32(start unsafe.Pointer, size uintptr, indices []uint32)
TEXT ·prefetchAt32(SB), NOSPLIT, $0-40
	MOVQ start+0(FP), DI
	MOVQ size+8(FP), DX
	MOVQ indices_base+16(FP), SI
	MOVQ indices_len+24(FP), CX

next:
	SUBQ       $1, CX
	JLT        done
	MOVL       (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $4, SI
	JMP        next

done:
	RET
