#include "go_asm.h"
#include "textflag.h"

#define SPREAD(value, x, y) \
	MOVQ         value, AX \
	VMOVD        AX, x     \
	VPBROADCASTD x, y

// func classifyAVX2(to *classified, ends []uint32, first, owned, targetBits, widest, spare int)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-72
	MOVQ to+0(FP), DI
	MOVQ ends_base+8(FP), SI
	MOVQ ends_len+16(FP), CX
	SPREAD(first+32(FP), X8, Y8)
	SPREAD(owned+40(FP), X9, Y9)
	SPREAD(targetBits+48(FP), X10, Y10)
	SPREAD(widest+56(FP), X11, Y11)
	SPREAD(spare+64(FP), X12, Y12)
	SPREAD($1, X13, Y13)
	SPREAD($127, X14, Y14)

eight:
	SUBQ    $8, CX
	JLT     done
	VMOVDQU (SI), Y0

	// The shift of bands.of is the exponent of a float. One that is rounded up is far above the widest.
	VPSRLD    $const_bandBits, Y0, Y1
	VPOR      Y13, Y1, Y1
	VCVTDQ2PS Y1, Y1
	VPSRLD    $23, Y1, Y1
	VPSUBD    Y14, Y1, Y1
	VPMINSD   Y11, Y1, Y1
	VPSRLVD   Y1, Y0, Y2
	VPSLLD    $const_bandBits, Y1, Y1
	VPADDD    Y1, Y2, Y2
	VPSUBD    Y8, Y2, Y2

	// Mirrors get the spare band.
	VPMAXUD   Y9, Y0, Y1
	VPCMPEQD  Y0, Y1, Y1
	VPBLENDVB Y1, Y12, Y2, Y2
	VMOVDQU   Y2, classified_bands(DI)

	VPSHUFD $0xb1, Y0, Y1              // the other end of each edge
	VPSLLVD Y10, Y0, Y0
	VPOR    Y1, Y0, Y0
	VMOVDQU Y0, classified_entries(DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	JMP     eight

done:
	VZEROUPPER
	RET
