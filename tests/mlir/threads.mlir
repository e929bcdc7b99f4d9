gpu.module @threads {
  gpu.func @threads(%x: memref<?xf32>, %n: memref<?xi32>, %floats: memref<?x16xf32>, %integers: memref<?x16xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %tz = gpu.thread_id z upper_bound 4
    %bx = gpu.block_id x
    %by = gpu.block_id y
    %bz = gpu.block_id z
    %sx = gpu.block_dim x
    %sy = gpu.block_dim y
    %sz = gpu.block_dim z
    %gx = gpu.grid_dim x
    %gy = gpu.grid_dim y
    %gz = gpu.grid_dim z
    %row = affine.apply affine_map<(tx, ty, tz, bx, by, bz)[sx, sy, sz, gx, gy] -> (tx + sx * (ty + sy * (tz + sz * (bx + gx * (by + gy * bz)))))>
        (%tx, %ty, %tz, %bx, %by, %bz)[%sx, %sy, %sz, %gx, %gy]
    %a = memref.load %x[%row] : memref<?xf32>
    %i = memref.load %n[%row] : memref<?xi32>
    %global = gpu.global_id z
    %both = affine.apply affine_map<(d0, d1) -> (d0 * 16 + d1)>(%global, %gz)
    %i0 = arith.index_cast %both : index to i32

    %width = arith.constant 32 : i32
    %three = arith.constant 3 : i32
    %i1, %valid = gpu.shuffle xor %i, %three, %width : i32
    %i2, %is_inside = gpu.shuffle down %i, %three, %width : i32
    %i3 = arith.extui %is_inside : i1 to i32
    %i4 = gpu.all_reduce add %i uniform {} : (i32) -> i32
    %i5 = gpu.all_reduce minui %i uniform {} : (i32) -> i32
    %i6 = gpu.all_reduce %i uniform {
    ^bb0(%left: i32, %right: i32):
      %mixed = arith.xori %left, %right : i32
      gpu.yield %mixed : i32
    } : (i32) -> i32
    %all = vector.from_elements %i0, %i1, %i2, %i3, %i4, %i5, %i6, %i : vector<8xi32>
    vector.store %all, %integers[%row, %c0] : memref<?x16xi32>, vector<8xi32>

    %f0 = gpu.all_reduce maximumf %a uniform {} : (f32) -> f32
    memref.store %f0, %floats[%row, %c0] : memref<?x16xf32>
    %wide = arith.extf %a : f32 to f64
    %moved, %is_moved = gpu.shuffle xor %wide, %three, %width : f64
    %f1 = arith.truncf %moved : f64 to f32
    memref.store %f1, %floats[%row, %c1] : memref<?x16xf32>
    gpu.return
  }
}
