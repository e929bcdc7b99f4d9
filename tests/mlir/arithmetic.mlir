// The files here have one kernel each. tests/peers/mlir.py says what it is given.
gpu.module @arithmetic {
  gpu.func @arithmetic(%x: memref<?xf32>, %n: memref<?xi32>, %floats: memref<?x16xf32>, %integers: memref<?x16xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = index.constant 1
    %row = gpu.global_id x
    %next = index.add %row, %c1
    %a = memref.load %x[%row] : memref<?xf32>
    %b = memref.load %x[%next] : memref<?xf32>
    %i = memref.load %n[%row] : memref<?xi32>
    %any = memref.load %n[%next] : memref<?xi32>
    %one = arith.constant 1 : i32
    %five = arith.constant 5 : i32
    %small = arith.shrsi %any, %five : i32
    %j = arith.ori %small, %one : i32

    %i0 = arith.ceildivsi %i, %j : i32
    %i1 = arith.floordivsi %i, %j : i32
    %i2 = arith.ceildivui %i, %j : i32
    %i3 = arith.remsi %i, %j : i32
    %i4, %carry = arith.addui_extended %i, %j : i32, i1
    %i5 = arith.extui %carry : i1 to i32
    %low, %i6 = arith.mulsi_extended %i, %any : i32
    %i7 = math.ctlz %i : i32
    %i8 = math.absi %i : i32
    %less = arith.cmpi ule, %i, %j : i32
    %unordered = arith.cmpf uge, %a, %b : f32
    %either = arith.xori %less, %unordered : i1
    %i9 = arith.select %either, %low, %j : i32
    %wide = arith.extsi %i : i32 to i128
    %cube = arith.muli %wide, %wide overflow<nsw> : i128
    %shift = arith.constant 7 : i128
    %high = arith.shrui %cube, %shift : i128
    %i10 = arith.trunci %high : i128 to i32
    %i11 = arith.fptosi %a : f32 to i32
    %index = arith.index_cast %i : i32 to index
    %mapped = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 3 - (s0 mod 5) * 2 + (-d0) ceildiv 7)>(%index)[%row]
    %i12 = index.casts %mapped : index to i32
    %least = affine.min affine_map<(d0, d1) -> (d0, d1 - 4, 60)>(%index, %row)
    %i13 = arith.index_castui %least : index to i32
    %i14 = arith.maxui %i, %j : i32
    %i15 = math.ctpop %i : i32
    %all_integers = vector.from_elements %i0, %i1, %i2, %i3, %i4, %i5, %i6, %i7, %i8, %i9, %i10, %i11, %i12, %i13, %i14, %i15 : vector<16xi32>
    vector.store %all_integers, %integers[%row, %c0] : memref<?x16xi32>, vector<16xi32>

    %f0 = arith.divf %a, %b : f32
    %f1 = arith.maximumf %a, %b : f32
    %f2 = arith.minnumf %a, %b fastmath<nnan,nsz> : f32
    %half = arith.truncf %a : f32 to f16
    %half_square = arith.mulf %half, %half : f16
    %f3 = arith.extf %half_square : f16 to f32
    %brain = arith.truncf %b : f32 to bf16
    %tenth = arith.constant 0.1 : bf16
    %brain_sum = arith.addf %brain, %tenth : bf16
    %f4 = arith.extf %brain_sum : bf16 to f32
    %f5 = arith.uitofp %i : i32 to f32
    %f6 = arith.negf %a : f32
    %weights = arith.constant dense<[1.0, -2.0, 0.5, 0x40400000]> : vector<4xf32>
    %loaded = vector.load %x[%row] : memref<?xf32>, vector<4xf32>
    %spread = vector.broadcast %b : f32 to vector<4xf32>
    %fused = vector.fma %weights, %loaded, %spread : vector<4xf32>
    %changed = vector.insert %a, %fused[2] : f32 into vector<4xf32>
    %above = arith.cmpf ogt, %changed, %loaded : vector<4xf32>
    %chosen = arith.select %above, %changed, %weights : vector<4xi1>, vector<4xf32>
    %f7 = vector.reduction <add>, %chosen, %b : vector<4xf32> into f32
    %lane = affine.apply affine_map<(d0) -> (d0 mod 4)>(%row)
    %f8 = vector.extract %changed[%lane] : f32 from vector<4xf32>
    %zero = arith.constant dense<0.0> : vector<16xf32>
    %some = vector.from_elements %f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7, %f8, %a, %a, %a, %b, %b, %b, %b : vector<16xf32>
    %all_floats = arith.addf %some, %zero : vector<16xf32>
    vector.store %all_floats, %floats[%row, %c0] : memref<?x16xf32>, vector<16xf32>
    gpu.return
  }
}
