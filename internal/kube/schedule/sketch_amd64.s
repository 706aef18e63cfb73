#include "go_asm.h"
#include "textflag.h"

// This is rateUsual for eight nodes at a time. The last operand is the result, and the others are read from right to left.

// func sketchBlocks(groups []group, p *probe, outlines []outline)
TEXT ·sketchBlocks(SB), NOSPLIT, $0-56
	MOVQ     groups_base+0(FP), SI
	MOVQ     p+24(FP), AX
	MOVQ     outlines_base+32(FP), DI
	MOVQ     outlines_len+40(FP), CX
	VPXOR    Y13, Y13, Y13           // zero
	VPCMPEQD Y12, Y12, Y12
	VPSRLD   $1, Y12, Y12            // all but the sign

block:
	VPXOR Y11, Y11, Y11                     // the highest scores
	MOVL  $const_blockSize, BX              // the seats with room
	MOVL  $(const_blockSize/const_lanes), DX

group:
	// What would be left. Y3 is negative where something is short, and Y4 is set where too little is left to tell.
	VMOVUPS   group_freeCPU(SI), Y0
	VMOVUPS   group_freeMemory(SI), Y1
	VMOVUPS   group_freeStorage(SI), Y2
	VSUBPS    probe_cpu(AX), Y0, Y0
	VSUBPS    probe_memory(AX), Y1, Y1
	VSUBPS    probe_storage(AX), Y2, Y2
	VMINPS    Y2, Y1, Y2
	VORPS     Y2, Y0, Y3
	VPCMPEQD  Y13, Y2, Y4
	VMOVMSKPS Y3, R8
	POPCNTL   R8, R8
	SUBL      R8, BX

	// The balance score, in Y0.
	VMULPS     group_perCPU(SI), Y0, Y0
	VMULPS     group_perMemory(SI), Y1, Y1
	VSUBPS     Y1, Y0, Y0
	VANDPS     Y12, Y0, Y0
	VMULPS     probe_tilt(AX), Y0, Y0
	VADDPS     probe_even(AX), Y0, Y0
	VCVTTPS2DQ Y0, Y0
	VPADDD     group_unbalance(SI), Y0, Y0
	VPSRLVD    probe_balanceShift(AX), Y0, Y0
	VPMULLD    probe_balanceWeight(AX), Y0, Y0

#define SCORE(unscored, scored, per, Y) \
	VMOVUPS    unscored(SI), Y;       \
	VSUBPS     scored(AX), Y, Y;      \
	VMAXPS     Y13, Y, Y;             \
	VMULPS     per(SI), Y, Y;         \
	VMULPS     probe_slope(AX), Y, Y; \
	VADDPS     probe_base(AX), Y, Y;  \
	VCVTTPS2DQ Y, Y

	// The fit score, in Y1.
	SCORE(group_unscoredCPU, probe_scoredCPU, group_perCPU, Y1)
	SCORE(group_unscoredMemory, probe_scoredMemory, group_perMemory, Y2)
	VPADDD  Y2, Y1, Y1
	VPSRLD  $1, Y1, Y1
	VPMULLD probe_fitWeight(AX), Y1, Y1

	// Their sum, made huge where there is doubt, and negative where there is no room.
	VPADDD  Y1, Y0, Y0
	VPSRLD  $2, Y4, Y4
	VPOR    Y4, Y0, Y0
	VPSRAD  $31, Y3, Y3
	VPOR    Y3, Y0, Y0
	VPMAXSD Y0, Y11, Y11

	ADDQ $group__size, SI
	DECL DX
	JNZ  group

	VEXTRACTI128 $1, Y11, X0
	VPMAXSD      X0, X11, X0
	VPSHUFD      $0x4e, X0, X1
	VPMAXSD      X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPMAXSD      X1, X0, X0
	VMOVD        X0, outline_most(DI)
	MOVL         BX, outline_filled(DI)
	ADDQ         $outline__size, DI
	DECQ         CX
	JNZ          block

	VZEROUPPER
	RET
