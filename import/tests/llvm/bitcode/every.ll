; Each kind of record. every.bc is what `llvm-as` 22 makes of this file.
target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, <3 x half> }

@0 = private addrspace(4) constant [3 x i8] c"ab\00"
@numbers = internal addrspace(4) constant { [3 x i16], <2 x double>, i128, i1, [2 x bfloat], [9 x {}] } { [3 x i16] [i16 1, i16 -2, i16 0], <2 x double> splat (double 0.5), i128 -18446744073709551617, i1 true, [2 x bfloat] [bfloat 0xR3F80, bfloat 0xRC000], [9 x {}] zeroinitializer }, align 64
@ring = addrspace(1) externally_initialized global <{ ptr, ptr addrspace(3) }> <{ ptr addrspacecast (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @ring, i64 8) to ptr), ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)) }>, align 8
@ring.managed = addrspace(1) externally_initialized global i32 7
@tile = internal addrspace(3) global [4 x i32] poison
@dynamic = external addrspace(3) global [0 x i32], align 16
@second = alias i16, getelementptr (i8, ptr addrspace(4) @numbers, i64 2)
@other_name = alias i32 (ptr addrspace(5)), ptr @first_byte

define internal i32 @first_byte(ptr addrspace(5) byval(%pair) align 16 %copy) {
  %byte = load volatile i8, ptr addrspace(5) %copy
  %word = sext i8 %byte to i32
  ret i32 %word
}

define internal void @unreached(fp128 %x) {
  %y = fadd fp128 %x, %x
  ret void
}

define amdgpu_kernel void @integers(ptr addrspace(1) noalias %out, i32 range(i32 1, 9) %a, i128 range(i128 0, 36893488147419103232) %"wide é", i24 %0) #0 !reqd_work_group_size !0 {
  %add = add nuw nsw i32 %a, -1
  %sub = sub nsw i32 %add, %a
  %mul = mul nuw i32 %sub, 3
  %udiv = udiv exact i32 %mul, %a
  %sdiv = sdiv i32 %udiv, %a
  %urem = urem i32 %sdiv, 7
  %srem = srem i32 %urem, %a
  %shl = shl nsw i32 %srem, %a
  %lshr = lshr exact i32 %shl, 1
  %ashr = ashr i32 %lshr, 2
  %and = and i32 %ashr, -2147483648
  %or = or disjoint i32 %and, ptrtoint (ptr addrspace(3) @tile to i32)
  %xor = xor i32 %or, sub (i32 5, i32 ptrtoint (ptr addrspace(3) @dynamic to i32))
  %eq = icmp eq i32 %xor, 1
  %ne = icmp ne i32 %xor, 2
  %ugt = icmp samesign ugt i32 %xor, 3
  %uge = icmp uge i32 %xor, 4
  %ult = icmp ult i32 %xor, 5
  %ule = icmp ule i32 %xor, 6
  %sgt = icmp sgt i128 %"wide é", -5
  %sge = icmp sge i128 %"wide é", 9223372036854775808
  %slt = icmp slt i24 %0, -3
  %sle = icmp sle i64 -9223372036854775808, 0
  %chosen = select i1 %sle, i24 %0, i24 -1
  %frozen = freeze i24 %chosen
  switch i24 %frozen, label %last [ i24 -2, label %late
                                    i24 0, label %last
                                    i24 7, label %last ]
early:
  %narrow = trunc nuw i64 %defined.late to i8
  store i8 %narrow, ptr addrspace(1) %out
  br i1 %eq, label %late, label %never, !llvm.loop !1
late:
  %turn = phi <2 x i32> [ <i32 1, i32 poison>, %1 ], [ zeroinitializer, %early ]
  %defined.late = zext nneg i32 %a to i64
  br label %early
never:
  unreachable
last:
  %place = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %1 ], [ addrspacecast (ptr addrspace(3) @tile to ptr), %1 ], [ addrspacecast (ptr addrspace(3) @tile to ptr), %1 ]
  store volatile i32 0, ptr %place, align 2
  ret void
}

define amdgpu_kernel void @floats(ptr addrspace(1) %out, float %x, <4 x half> %v, ptr addrspace(4) byref(%pair) %pair) !kernel_arg_name !5 {
  %add = fadd fast float %x, 0x7FF8000000000000
  %sub = fsub nnan float %add, -0.0
  %mul = fmul contract nsz float %sub, 0.0
  %div = fdiv float %mul, %x, !fpmath !3
  %rem = frem float %div, %x
  %neg = fneg nnan float %rem
  %root = call afn float @llvm.sqrt.f32(float %neg), !fpmath !4
  %olt = fcmp nnan olt float %root, %x
  %uge = fcmp uge float %root, %x
  %one = fcmp one float %root, %x
  %uno = fcmp uno float %root, %x
  %wide = fpext float %root to double
  %half = fptrunc double %wide to half
  %unsigned = fptoui half %half to i16
  %signed = fptosi float %x to i64
  %back = uitofp i16 %unsigned to float
  %brain = sitofp i64 %signed to bfloat
  %scaled = fmul bfloat %brain, 0xR4000
  %pointer = inttoptr i64 %signed to ptr addrspace(1)
  %bits = bitcast <4 x half> %v to i64
  %lane = extractelement <4 x half> %v, i16 %unsigned
  %put = insertelement <4 x half> <half 1.0, half 2.0, half 3.0, half 4.0>, half %lane, i64 1
  %mixed = shufflevector <4 x half> %put, <4 x half> %v, <3 x i32> <i32 7, i32 poison, i32 0>
  %old = load %pair, ptr addrspace(4) %pair
  %byte = extractvalue %pair %old, 0
  %new = insertvalue %pair { i8 1, <3 x half> undef }, <3 x half> %mixed, 1
  store %pair %new, ptr addrspace(1) %out
  store [2 x i8] c"\01\00", ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @memory(ptr addrspace(1) %out, i64 %n) {
  %slot = alloca %pair, i32 3, align 32, addrspace(5)
  %field = getelementptr nusw nuw %pair, ptr addrspace(5) %slot, i64 %n, i32 1, i8 2
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) align 8 %slot, ptr addrspace(4) align 4 @numbers, i32 16, i1 false)
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %out, i64 8) ]
  %first = tail call i32 @other_name(ptr addrspace(5) byval(%pair) align 16 %slot)
  %far = call i32 @elsewhere(i32 %first, ptr addrspace(4) @0, ptr addrspace(4) @second)
  %hidden = call i32 asm sideeffect "", "=v,0"(i32 %far)
  %fixed = load i32, ptr addrspace(1) %out, !invariant.load !6
  %early = load i32, ptr addrspace(1) @ring, !amdgpu.noclobber !6
  %seen = load atomic volatile i32, ptr addrspace(1) %out syncscope("agent-one-as") acquire, align 4
  store atomic i32 %seen, ptr addrspace(1) %out syncscope("singlethread") unordered, align 8
  %swapped = cmpxchg weak volatile ptr addrspace(1) %out, i64 %n, i64 0 syncscope("workgroup") release acquire, align 8
  %a = atomicrmw volatile xchg ptr addrspace(1) %out, i32 1 acq_rel
  %b = atomicrmw nand ptr addrspace(1) %out, i32 %a monotonic
  %c = atomicrmw min ptr addrspace(1) %out, i32 %b seq_cst
  %d = atomicrmw fsub ptr addrspace(1) %out, float 1.0 syncscope("wavefront") monotonic
  %e = atomicrmw udec_wrap ptr addrspace(1) %out, i32 %c monotonic
  %f = atomicrmw fminimum ptr addrspace(1) %out, float %d monotonic
  fence syncscope("agent") seq_cst
  ret void
}

declare i32 @elsewhere(i32, ptr addrspace(4), ptr addrspace(4))

attributes #0 = { memory(readwrite) "amdgpu-flat-work-group-size"="1,128" "uniform-work-group-size" }

!0 = !{i32 8, i32 4, i32 1}
!1 = distinct !{!1, null, !2}
!2 = !{!"llvm.loop.unroll.count", i32 4}
!3 = !{float 2.5}
!4 = !{float 3.0}
!5 = !{!"first", !"second"}
!6 = !{}
