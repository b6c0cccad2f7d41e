; The low bits of the local ID choose the row, so the walk order is changed. The results must not be.

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="256" {
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  %row = urem i32 %local, 32
  %column = udiv i32 %local, 32
  %from = getelementptr [32 x [32 x i32]], ptr addrspace(1) %in, i32 %group, i32 %row, i32 %column
  %word = load i32, ptr addrspace(1) %from
  %marked = add i32 %word, %local
  %to = getelementptr [32 x [32 x i32]], ptr addrspace(1) %out, i32 %group, i32 %row, i32 %column
  store i32 %marked, ptr addrspace(1) %to
  ret void
}
