#include "go_asm.h"
#include "textflag.h"

#define SPREAD(value, x, y) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// SPREADLAST is SPREAD with another value for the last eight bytes.
#define SPREADLAST(value, last, x, y) \
	SPREAD(last, X0, Y0) \
	SPREAD(value, x, y)  \
	VPBLENDD $0xc0, Y0, y, y

// STOPS gives a bit for each of 32 bytes that is the separator or a control character.
#define STOPS(offset, bits) \
	VMOVDQU   (window_text+offset)(DI)(SI*1), Y0 \
	VPMINUB   Y0, Y9, Y1                         \
	VPCMPEQB  Y0, Y1, Y1                         \
	VPCMPEQB  Y0, Y8, Y0                         \
	VPOR      Y0, Y1, Y0                         \
	VPMOVMSKB Y0, bits

// PLACE writes the place after the lowest bit of AX, and clears that bit.
#define PLACE(i) \
	TZCNTQ AX, BX          \
	BLSRQ  AX, AX          \
	LEAL   1(BX)(SI*1), BX \
	MOVW   BX, (window_starts+2*i)(DI)(R8*2)

// func vectorStops(w *window, size int, separator byte) (fields int)
TEXT ·vectorStops(SB), NOSPLIT, $0-32
	MOVQ         w+0(FP), DI
	MOVQ         size+8(FP), CX           // the bytes that are left
	MOVBLZX      separator+16(FP), AX
	VMOVQ        AX, X8
	VPBROADCASTB X8, Y8
	SPREAD($0x1f1f1f1f1f1f1f1f, X9, Y9)
	XORL         SI, SI
	MOVL         $1, R8                   // the places so far

chunk:
	TESTQ   CX, CX
	JLE     done
	STOPS(0, AX)
	STOPS(32, BX)
	SHLQ    $32, BX
	ORQ     BX, AX
	CMPQ    CX, $64
	JGE     count
	BZHIQ   CX, AX, AX

count:
	POPCNTQ AX, R9
	ADDQ    R8, R9

four:
	PLACE(0)
	PLACE(1)
	PLACE(2)
	PLACE(3)
	ADDQ $4, R8
	CMPQ R8, R9
	JLT  four
	MOVQ R9, R8
	ADDQ $64, SI
	SUBQ $64, CX
	CMPQ R8, $(const_windowSize-64)
	JLE  chunk

done:
	DECQ R8
	MOVQ R8, fields+24(FP)
	VZEROUPPER
	RET

// PLAIN puts the start of the field at SI in DX.
#define PLAIN \
	MOVWLZX (SI), DX

// SIGNED starts it after its minus sign, if it has one, and shifts a byte that says so into R12.
#define SIGNED \
	MOVWLZX (SI), DX                     \
	XORL    AX, AX                       \
	CMPB    window_text(R11)(DX*1), $'-' \
	SETEQ   AX                           \
	ADDL    AX, DX                       \
	MOVB    AX, R12                      \
	RORL    $8, R12

// FIELD reads that field into numbers of four digits; the last has three, and then the byte that ends the field. It
// gathers the bits of all lengths in R10, and in Y7 the greatest of each byte, before and after its least is taken off.
#define FIELD(y) \
	MOVWLZX    2(SI), AX                       \
	ADDQ       R8, SI                          \
	VPXOR      (window_text-32)(R11)(AX*1), Y8, y \
	SUBL       DX, AX                          \
	ORL        AX, R10                         \
	ANDL       $31, AX                         \
	SHLL       $6, AX                          \
	VPAND      shape_own(R9)(AX*1), y, y       \
	VPSUBB     shape_least(R9)(AX*1), y, Y4    \
	VPMAXUB    y, Y4, Y4                       \
	VPMAXUB    Y4, Y7, Y7                      \
	VPMADDUBSW Y10, y, y                       \
	VPMADDWD   Y11, y, y

// JOIN makes of two fields, in a, their digits above the last 15, and then those 15.
#define JOIN(a, b) \
	VPACKUSDW b, a, a   \
	VPMADDWD  Y12, a, a \
	VPSRLQ    $32, a, b \
	VPMULUDQ  Y13, a, a \
	VPADDQ    b, a, a

// FOUR reads four fields into Y0. It leaves bits in Y4 for a byte out of its range, or a number of 64 bits.
#define FOUR(START) \
	START                        \
	FIELD(Y0)                    \
	START                        \
	FIELD(Y1)                    \
	START                        \
	FIELD(Y2)                    \
	START                        \
	FIELD(Y3)                    \
	JOIN(Y0, Y1)                 \
	JOIN(Y2, Y3)                 \
	VPERM2I128 $0x20, Y2, Y0, Y1 \
	VPERM2I128 $0x31, Y2, Y0, Y0 \
	VPMULUDQ   Y5, Y1, Y1        \
	VPMULUDQ   Y6, Y1, Y1        \
	VPADDQ     Y1, Y0, Y0        \
	VPSUBUSB   Y9, Y7, Y4        \
	VPSRLQ     $63, Y0, Y1       \
	VPOR       Y1, Y4, Y4

// KEEP stores them, unless there is a doubt.
#define KEEP(doubt) \
	VPTEST  Y4, Y4         \
	JNE     doubt          \
	CMPL    R10, $32       \
	JCC     doubt          \
	VMOVDQU Y0, (DI)(BX*8) \
	ADDQ    $4, BX

// func intsAVX2(values []int64, w *window, first, stride int, shapes *[32]shape, end byte) (rows int)
TEXT ·intsAVX2(SB), NOSPLIT, $0-72
	MOVQ    values_base+0(FP), DI
	MOVQ    values_len+8(FP), CX
	MOVQ    w+24(FP), R11
	MOVQ    first+32(FP), SI
	LEAQ    window_starts(R11)(SI*2), SI
	MOVQ    stride+40(FP), R8
	ADDQ    R8, R8
	MOVQ    shapes+48(FP), R9
	MOVBQZX end+56(FP), DX
	SHLQ    $56, DX
	MOVQ    $0x0030303030303030, AX
	ORQ     AX, DX

	SPREADLAST($0x3030303030303030, DX, X8, Y8)                    // the bytes that count as 0
	SPREADLAST($0x0909090909090909, $0x0009090909090909, X9, Y9)   // the most that each may be
	SPREADLAST($0x010a010a010a010a, $0x0001010a010a010a, X10, Y10) // 10 and 1
	SPREADLAST($0x0001006400010064, $0x0001000a00010064, X11, Y11) // 100 and 1
	SPREAD($0x000103e800012710, X1, Y1)                            // 10,000 and 1, and then 1,000 and 1
	SPREAD($0x0001271000012710, X12, Y12)
	VPBLENDD $0xf0, Y1, Y12, Y12
	SPREAD($10000000, X13, Y13)
	SPREAD($390625, X5, Y5)                                        // These two make 1e15.
	SPREAD($2560000000, X6, Y6)

	VPXOR Y7, Y7, Y7
	XORL  R10, R10
	XORL  BX, BX
	ANDQ  $-4, CX

plain:
	CMPQ BX, CX
	JGE  done
	FOUR(PLAIN)
	KEEP(again)
	JMP  plain

	// The doubt may be a sign, as half of all hashes have. Only from here on is it worth looking for them.
again:
	SUBQ  R8, SI
	SUBQ  R8, SI
	SUBQ  R8, SI
	SUBQ  R8, SI
	VPXOR Y7, Y7, Y7
	XORL  R10, R10

signed:
	CMPQ      BX, CX
	JGE       done
	FOUR(SIGNED)
	VMOVD     R12, X1
	VPMOVZXBQ X1, Y1
	VPXOR     Y2, Y2, Y2
	VPCMPEQQ  Y2, Y0, Y3
	VPAND     Y1, Y3, Y3
	VPOR      Y3, Y4, Y4 // -0 is a text
	VPSUBQ    Y1, Y2, Y2
	VPXOR     Y2, Y0, Y0
	VPADDQ    Y1, Y0, Y0
	KEEP(done)
	JMP       signed

done:
	MOVQ BX, rows+64(FP)
	VZEROUPPER
	RET
