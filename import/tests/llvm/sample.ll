; Work-item i makes ((0 + 1 + ... + pair.n) * pair.x + 2) * scale[i] and hands it to the other one.
source_filename = "sample.cl"
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

%struct.pair = type { i32, float }

$sum = comdat any

@tile = internal addrspace(3) global [2 x i32] undef, align 4
@table = private unnamed_addr addrspace(4) constant { [2 x i8], <2 x half> } { [2 x i8] c"\02;", <2 x half> splat (half 0xH3C00) }, align 4

; Function Attrs: convergent nounwind
define protected amdgpu_kernel void @sample(ptr addrspace(1) noundef align 4 %0, ptr addrspace(4) byref(%struct.pair) align 4 %1, <2 x i32> noundef %2) #0 !dbg !9 !kernel_arg_name !1 !reqd_work_group_size !2 {
  %4 = alloca %struct.pair, align 4, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) nonnull %4) #1
    #dbg_declare(ptr addrspace(5) %4, !9, !DIExpression(DW_OP_constu, 5), !9)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) align 4 %4, ptr addrspace(4) align 4 %1, i64 8, i1 false), !dbg !9
  %5 = tail call noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
  %6 = call { float, i32 } @sum(ptr addrspace(5) noundef %4) convergent nounwind
  %7 = extractvalue { float, i32 } %6, 0
  %8 = fptosi float %7 to i32
  %9 = load i8, ptr addrspace(4) @table, align 4, !tbaa !10, !invariant.load !3
  %10 = zext nneg i8 %9 to i32
  %11 = add nuw nsw i32 %8, %10
  %12 = extractelement <2 x i32> %2, i32 %5
  %13 = mul i32 %11, %12
  %14 = getelementptr inbounds nuw [2 x i32], ptr addrspace(3) @tile, i32 0, i32 %5
  store i32 %13, ptr addrspace(3) %14, align 4, !tbaa !10
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %0, i64 4) ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  switch i32 %5, label %16 [
    i32 0, label %15
  ]

15:                                               ; preds = %3
  br label %16

16:                                               ; preds = %15 and %3
  %17 = phi ptr addrspace(3) [ getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 4), %15 ], [ @tile, %3 ]
  %18 = load <1 x i32>, ptr addrspace(3) %17, align 4
  %19 = shufflevector <1 x i32> %18, <1 x i32> poison, <1 x i32> zeroinitializer
  %20 = bitcast <1 x i32> %19 to <2 x i16>
  %21 = getelementptr inbounds i32, ptr addrspace(1) %0, i32 %5
  store <2 x i16> %20, ptr addrspace(1) %21, align 4
  %22 = call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %23 = load i32, ptr addrspace(4) %22, align 8
  %24 = getelementptr i8, ptr addrspace(1) %0, i64 8
  %25 = atomicrmw add ptr addrspace(1) %24, i32 %23 syncscope("agent") monotonic, align 4
  ret void
}

define linkonce_odr hidden { float, i32 } @sum(ptr addrspace(5) noundef readonly captures(none) %pair) local_unnamed_addr #1 comdat {
entry:
  %value = load %struct.pair, ptr addrspace(5) %pair, align 4
  %n = extractvalue %struct.pair %value, 0
  %x = extractvalue %struct.pair %value, 1
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %total = phi float [ 0.000000e+00, %entry ], [ %total.next, %loop ]
  %term = sitofp i32 %i to float
  %total.next = call contract float @llvm.fmuladd.f32(float %term, float %x, float %total)
  %i.next = call i32 @llvm.uadd.sat.i32(i32 %i, i32 1)
  %more = icmp samesign ult i32 %i, %n
  br i1 %more, label %loop, label %done, !llvm.loop !4

done:
  %scaled = fdiv float %total.next, 0x3FF0000000000000, !fpmath !6
  %chosen = select i1 %more, float -1.0, float %scaled
  %result = insertvalue { float, i32 } { float poison, i32 7 }, float %chosen, 0
  ret { float, i32 } %result
}

declare void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) noalias writeonly, ptr addrspace(4) noalias readonly, i64, i1 immarg) #1

attributes #0 = { convergent memory(argmem: readwrite) "amdgpu-flat-work-group-size"="1,64" "uniform-work-group-size"="true" }
attributes #1 = { nounwind }

!llvm.module.flags = !{!7, !8}

!1 = !{!"out", !"pair", !"scale"}
!2 = !{i32 2, i32 1, i32 1}
!3 = !{}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.unroll.disable"}
!6 = !{float 2.500000e+00}
!7 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!8 = !{i32 1, !"wchar_size", i32 4}
!9 = distinct !DISubprogram(name: "sample", line: 1)
!10 = !{!11, !11, i64 0}
!11 = !{!"char", !12, i64 0}
!12 = !{!"root"}
