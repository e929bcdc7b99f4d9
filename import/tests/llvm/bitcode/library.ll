; A library with settings. library.bc is what `llvm-as` 7 makes of this file.
target triple = "amdgcn--amdhsa"

@version = external addrspace(4) constant i32
@squares = linkonce_odr addrspace(4) constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]

define internal i32 @square(i32 %x) {
  %at = getelementptr [4 x i32], [4 x i32] addrspace(4)* @squares, i32 0, i32 %x
  %square = load i32, i32 addrspace(4)* %at
  ret i32 %square
}

define i32 @compute(i32 %x) {
entry:
  %version = load i32, i32 addrspace(4)* @version
  %is.new = icmp sgt i32 %version, 9
  %is.odd = trunc i32 %x to i1
  %both = and i1 %is.odd, %is.new
  br i1 %both, label %new, label %old
done:
  %result = phi i32 [ %strange, %new ], [ %sum, %scaled ], [ %square, %old ]
  ret i32 %result
new:
  %strange = call i32 @llvm.amdgcn.strange(i32 %x)
  br label %done
scaled:
  %extra = call i32 @extra(i32 %x)
  %sum = add i32 %square, %extra
  br label %done
old:
  %square = call i32 @square(i32 %x)
  %mode = call i8 @mode()
  switch i8 %mode, label %done [ i8 -1, label %scaled ]
}

define <2 x float> @other({ i8, double } %unused) {
  ret <2 x float> zeroinitializer
}

declare i32 @llvm.amdgcn.strange(i32)
declare i32 @extra(i32)
declare i8 @mode()
