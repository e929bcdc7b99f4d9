gpu.module @memory {
  memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, -2, 3], [4, 5, -6]]>
  memref.global "private" constant @packed : memref<2xf32> = dense<"0x0000803F000020C1">

  gpu.func @memory(%x: memref<?xf32>, %n: memref<?xi32>, %floats: memref<?x16xf32>, %integers: memref<?x16xi32>)
      workgroup(%tile: memref<8x16xf32, #gpu.address_space<workgroup>>, %counts: memref<2xi32, #gpu.address_space<workgroup>>)
      private(%own: memref<4xf32, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %row = gpu.global_id x
    %thread = gpu.thread_id x
    %a = memref.load %x[%row] : memref<?xf32>
    %i = memref.load %n[%row] : memref<?xi32>
    %parity = arith.remui %thread, %c2 : index
    %third = arith.remui %thread, %c3 : index

    %flat = memref.collapse_shape %tile [[0, 1]] : memref<8x16xf32, #gpu.address_space<workgroup>> into memref<128xf32, #gpu.address_space<workgroup>>
    memref.store %a, %flat[%thread] : memref<128xf32, #gpu.address_space<workgroup>>
    %unit = arith.constant 1 : i32
    memref.store %unit, %counts[%parity] : memref<2xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %turned = memref.transpose %tile (i, j) -> (j, i) : memref<8x16xf32, #gpu.address_space<workgroup>> to memref<16x8xf32, strided<[1, 16]>, #gpu.address_space<workgroup>>
    %c8 = arith.constant 8 : index
    %down = arith.divui %thread, %c8 : index
    %across = arith.remui %thread, %c8 : index
    %f0 = memref.load %turned[%down, %across] : memref<16x8xf32, strided<[1, 16]>, #gpu.address_space<workgroup>>
    memref.store %f0, %floats[%row, %c0] : memref<?x16xf32>
    %old = memref.atomic_rmw maxs %i, %counts[%c0] : (i32, memref<2xi32, #gpu.address_space<workgroup>>) -> i32
    %older = memref.generic_atomic_rmw %counts[%c1] : memref<2xi32, #gpu.address_space<workgroup>> {
    ^bb0(%current: i32):
      %odd = arith.ori %i, %unit : i32
      %product = arith.muli %current, %odd : i32
      memref.atomic_yield %product : i32
    }
    gpu.barrier
    %i0 = memref.load %counts[%parity] : memref<2xi32, #gpu.address_space<workgroup>>
    memref.store %i0, %integers[%row, %c0] : memref<?x16xi32>
    %sum = memref.atomic_rmw addi %i, %integers[%third, %c4] : (i32, memref<?x16xi32>) -> i32

    %table = memref.get_global @table : memref<2x3xi32>
    %i1 = memref.load %table[%parity, %third] : memref<2x3xi32>
    memref.store %i1, %integers[%row, %c1] : memref<?x16xi32>
    %packed = memref.get_global @packed : memref<2xf32>
    %f1 = memref.load %packed[%parity] : memref<2xf32>
    memref.store %f1, %floats[%row, %c1] : memref<?x16xf32>

    // Every other column from the eighth, of this thread's row.
    %columns = memref.subview %floats[%row, 8] [1, 4] [1, 2] : memref<?x16xf32> to memref<4xf32, strided<[2], offset: ?>>
    %window = memref.reinterpret_cast %x to offset: [%row], sizes: [4], strides: [%third] : memref<?xf32> to memref<4xf32, strided<[?], offset: ?>>
    %square = memref.expand_shape %window [[0, 1]] output_shape [2, 2] : memref<4xf32, strided<[?], offset: ?>> into memref<2x2xf32, strided<[?, ?], offset: ?>>
    scf.for %k = %c0 to %c4 step %c1 {
      %high = arith.divui %k, %c2 : index
      %low = arith.remui %k, %c2 : index
      %value = memref.load %square[%low, %high] : memref<2x2xf32, strided<[?, ?], offset: ?>>
      memref.store %value, %own[%k] : memref<4xf32, #gpu.address_space<private>>
      memref.store %value, %columns[%k] : memref<4xf32, strided<[2], offset: ?>>
    }
    %f2 = memref.load %own[%third] : memref<4xf32, #gpu.address_space<private>>
    memref.store %f2, %floats[%row, %c2] : memref<?x16xf32>

    %base, %offset, %size, %stride = memref.extract_strided_metadata %columns : memref<4xf32, strided<[2], offset: ?>> -> memref<f32>, index, index, index
    %end = affine.apply affine_map<(d0, d1, d2) -> (d0 + d1 * 3 + d2 * 5)>(%offset, %size, %stride)
    %i2 = arith.index_cast %end : index to i32
    memref.store %i2, %integers[%row, %c2] : memref<?x16xi32>

    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %words = memref.view %bytes[%c8][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<128xi32, #gpu.address_space<workgroup>>
    memref.store %i, %words[%thread] : memref<128xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %i3 = memref.load %words[%down] : memref<128xi32, #gpu.address_space<workgroup>>
    memref.store %i3, %integers[%row, %c3] : memref<?x16xi32>
    gpu.return
  }
}
