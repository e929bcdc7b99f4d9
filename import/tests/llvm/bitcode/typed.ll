; Typed pointers and old constant expressions. typed.bc is what `llvm-as` 7 makes of this file.
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5"
target triple = "amdgcn-amd-amdhsa"

%link = type { %link addrspace(5)*, [2 x %link]*, i32 }
%unknown = type opaque

@table = internal addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]

define internal i32 @take(%link addrspace(5)* byval align 8 %copy) {
  %field = getelementptr inbounds %link, %link addrspace(5)* %copy, i32 0, i32 2
  %value = load i32, i32 addrspace(5)* %field
  store i32 0, i32 addrspace(5)* %field
  ret i32 %value
}

; Gives 20 + 20, then 1 + 2, then 0, and adds the global offset to the fourth word.
define amdgpu_kernel void @k(i32 addrspace(1)*) {
  %2 = alloca %link, align 8, addrspace(5)
  %3 = getelementptr %link, %link addrspace(5)* %2, i32 0, i32 2
  %4 = bitcast i32 addrspace(5)* %3 to i8 addrspace(5)*
  call void @llvm.memcpy.p5i8.p4i8.i32(i8 addrspace(5)* align 4 %4, i8 addrspace(4)* align 4 bitcast (i32 addrspace(4)* getelementptr inbounds ([3 x i32], [3 x i32] addrspace(4)* @table, i64 0, i64 1) to i8 addrspace(4)*), i32 4, i1 false)
  %5 = bitcast %link addrspace(5)* %2 to { i64, i64, i32 } addrspace(5)*
  %6 = call i32 bitcast (i32 (%link addrspace(5)*)* @take to i32 ({ i64, i64, i32 } addrspace(5)*)*)({ i64, i64, i32 } addrspace(5)* byval align 8 %5)
  %7 = load i32, i32 addrspace(5)* %3
  %8 = add i32 %6, %7
  store i32 %8, i32 addrspace(1)* %0
  br label %9

; <label>:9:
  %second = getelementptr i32, i32 addrspace(1)* %0, i64 1
  store i32 or (i32 zext (i1 icmp ult (i64 ptrtoint ([3 x i32] addrspace(4)* @table to i64), i64 -1) to i32), i32 select (i1 icmp eq (i64 and (i64 lshr (i64 ptrtoint ([3 x i32] addrspace(4)* @table to i64), i64 62), i64 3), i64 3), i32 4, i32 2)), i32 addrspace(1)* %second
  %strange = bitcast i32 addrspace(1)* %second to { %unknown addrspace(1)*, void (fp128)* } addrspace(1)*
  %third = getelementptr i32, i32 addrspace(1)* %0, i64 2
  %none = bitcast i8 addrspace(5)* null to i16 addrspace(5)*
  %generic = addrspacecast i16 addrspace(5)* %none to i16*
  %is.set = icmp ne i16* %generic, null
  %word = zext i1 %is.set to i32
  store i32 %word, i32 addrspace(1)* %third
  %hidden = call i8 addrspace(4)* @llvm.amdgcn.implicitarg.ptr()
  %offset = load i8, i8 addrspace(4)* %hidden
  %step = zext i8 %offset to i32
  %fourth = getelementptr i32, i32 addrspace(1)* %0, i64 3
  atomicrmw add i32 addrspace(1)* %fourth, i32 %step seq_cst
  ret void
}

declare void @llvm.memcpy.p5i8.p4i8.i32(i8 addrspace(5)* nocapture, i8 addrspace(4)* nocapture readonly, i32, i1)
declare i8 addrspace(4)* @llvm.amdgcn.implicitarg.ptr()

!llvm.ident = !{!0}
!0 = !{!"clang version 7.0.1"}
