module attributes {gpu.container_module} {
  gpu.module @flow {
    func.func private @collatz(%start: i32) -> (i32, i32) {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %three = arith.constant 3 : i32
      cf.br ^test(%start, %zero, %start : i32, i32, i32)
    ^done:
      return %steps, %peak : i32, i32
    ^test(%value: i32, %steps: i32, %peak: i32):
      %ends = arith.cmpi sle, %value, %one : i32
      cf.cond_br %ends, ^done, ^step
    ^join(%new: i32):
      %higher = arith.maxsi %peak, %new : i32
      %more = arith.addi %steps, %one : i32
      cf.br ^test(%new, %more, %higher : i32, i32, i32)
    ^step:
      %odd = arith.trunci %value : i32 to i1
      %halved = arith.shrui %value, %one : i32
      %tripled = arith.muli %value, %three : i32
      %raised = arith.addi %tripled, %one : i32
      cf.cond_br %odd, ^join(%raised : i32), ^join(%halved : i32)
    }

    gpu.func @flow(%x: memref<?xf32>, %n: memref<?xi32>, %floats: memref<?x16xf32>, %integers: memref<?x16xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %row = gpu.global_id x
      %size = memref.dim %x, %c0 : memref<?xf32>
      %a = memref.load %x[%row] : memref<?xf32>
      %i = memref.load %n[%row] : memref<?xi32>
      %steps, %peak = func.call @collatz(%i) : (i32) -> (i32, i32)
      memref.store %steps, %integers[%row, %c0] : memref<?x16xi32>
      memref.store %peak, %integers[%row, %c1] : memref<?x16xi32>

      %stride = gpu.block_dim x
      %sums:2 = scf.for %k = %row to %size step %stride iter_args(%sum = %a, %last = %a) -> (f32, f32) {
        %value = memref.load %x[%k] : memref<?xf32>
        %is_up = arith.cmpf ogt, %value, %last : f32
        %new = scf.if %is_up -> f32 {
          %added = arith.addf %sum, %value : f32
          scf.yield %added : f32
        } else {
          scf.yield %sum : f32
        }
        scf.yield %new, %value : f32, f32
      }
      memref.store %sums#0, %floats[%row, %c0] : memref<?x16xf32>

      %limit = arith.constant 100.0 : f32
      %start = math.absf %a : f32
      %grown:2 = scf.while (%value = %start, %count = %c0) : (f32, index) -> (index, f32) {
        %is_small = arith.cmpf olt, %value, %limit : f32
        scf.condition(%is_small) %count, %value : index, f32
      } do {
      ^bb0(%count: index, %value: f32):
        %doubled = arith.addf %value, %value : f32
        %more = arith.addi %count, %c1 : index
        scf.yield %doubled, %more : f32, index
      }
      memref.store %grown#1, %floats[%row, %c1] : memref<?x16xf32>
      %picked = scf.index_switch %grown#0 -> i32
      case 6 {
        scf.yield %i : i32
      }
      case 7 {
        scf.yield %peak : i32
      }
      default {
        scf.yield %steps : i32
      }
      memref.store %picked, %integers[%row, %c2] : memref<?x16xi32>

      %kind = scf.execute_region -> i32 {
        %three = arith.constant 3 : i32
        %rest = arith.remsi %i, %three : i32
        cf.switch %rest : i32, [
          default: ^out(%rest : i32),
          -2: ^out(%three : i32),
          1: ^out(%i : i32)
        ]
      ^out(%result: i32):
        scf.yield %result : i32
      }
      %is_even_step = arith.cmpi ult, %steps, %peak : i32
      scf.if %is_even_step {
        memref.store %kind, %integers[%row, %c3] : memref<?x16xi32>
      }
      %c16 = arith.constant 16 : index
      %end = index.minu %grown#0, %c16
      scf.for %k = %c4 to %end step %c2 {
        memref.store %a, %floats[%row, %k] : memref<?x16xf32>
      }
      gpu.return
    }
  }

  // Host code is skipped.
  func.func @main(%x: memref<?xf32>, %n: memref<?xi32>, %floats: memref<?x16xf32>, %integers: memref<?x16xi32>) {
    %c1 = arith.constant 1 : index
    %unranked = memref.cast %x : memref<?xf32> to memref<*xf32>
    gpu.host_register %unranked : memref<*xf32>
    gpu.launch_func @flow::@flow blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<?xf32>, %n : memref<?xi32>, %floats : memref<?x16xf32>, %integers : memref<?x16xi32>)
    return
  }
}
