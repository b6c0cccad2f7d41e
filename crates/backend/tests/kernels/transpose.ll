; Each group transposes a tile of 16 by 16 through shared memory.

@tile = internal addrspace(3) global [16 x [17 x i64]] undef, align 8

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)
declare void @gridlift.barrier() convergent

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="256" {
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  %x = urem i32 %local, 16
  %y = udiv i32 %local, 16
  %from = getelementptr [16 x [16 x i64]], ptr addrspace(1) %in, i32 %group, i32 %y, i32 %x
  %word = load i64, ptr addrspace(1) %from
  %staged = getelementptr [17 x i64], ptr addrspace(3) @tile, i32 %y, i32 %x
  store i64 %word, ptr addrspace(3) %staged
  call void @gridlift.barrier()
  %mirror = getelementptr [17 x i64], ptr addrspace(3) @tile, i32 %x, i32 %y
  %moved = load i64, ptr addrspace(3) %mirror
  %second = load i64, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i64 8)
  %sum = add i64 %moved, %second
  %to = getelementptr [16 x [16 x i64]], ptr addrspace(1) %out, i32 %group, i32 %y, i32 %x
  store i64 %sum, ptr addrspace(1) %to
  ret void
}
