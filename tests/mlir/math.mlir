gpu.module @math {
  gpu.func @math(%x: memref<?xf32>, %n: memref<?xi32>, %floats: memref<?x16xf32>, %integers: memref<?x16xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %row = gpu.global_id x
    %next = arith.addi %row, %c1 : index
    %a = memref.load %x[%row] : memref<?xf32>
    %b = memref.load %x[%next] : memref<?xf32>
    %f0 = math.absf %a : f32
    %f1 = math.ceil %a : f32
    %f2 = math.cos %a : f32
    %f3 = math.exp %a : f32
    %f4 = math.tanh %a : f32
    %f5 = math.atan2 %a, %b : f32
    %f6 = math.powf %f0, %b : f32
    %f7 = math.rsqrt %f0 : f32
    %f8 = math.erf %a : f32
    %f9 = math.log1p %f0 : f32
    %f10 = arith.remf %a, %b : f32
    %three = arith.constant 3 : i32
    %f11 = math.fpowi %a, %three : f32, i32
    %wide = arith.extf %a : f32 to f64
    %sine = math.sin %wide : f64
    %growth = math.expm1 %sine : f64
    %f12 = arith.truncf %growth : f64 to f32
    %f13 = math.copysign %f0, %b : f32
    %f14 = math.roundeven %b : f32
    %f15 = math.fma %a, %b, %f1 : f32
    %all = vector.from_elements %f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7, %f8, %f9, %f10, %f11, %f12, %f13, %f14, %f15 : vector<16xf32>
    vector.store %all, %floats[%row, %c0] : memref<?x16xf32>, vector<16xf32>
    %logarithm = math.log %a : f32
    %is_nan = math.isnan %logarithm : f32
    %flag = arith.extui %is_nan : i1 to i32
    memref.store %flag, %integers[%row, %c0] : memref<?x16xi32>
    gpu.return
  }
}
