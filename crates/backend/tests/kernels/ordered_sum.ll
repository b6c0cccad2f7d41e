; A lone thread sums in order. Intel's CPU runtime would vectorise this loop, and so round differently.

declare i32 @gridlift.group.id(i32)

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="1" {
entry:
  %group = call i32 @gridlift.group.id(i32 0)
  %first = load i64, ptr addrspace(1) %in
  %some = and i64 %first, 1023
  %count = add i64 %some, 2000
  br label %step
step:
  %at = phi i64 [ 0, %entry ], [ %next, %step ]
  %sum = phi double [ 1.0, %entry ], [ %more, %step ]
  %from = getelementptr i64, ptr addrspace(1) %in, i64 %at
  %word = load i64, ptr addrspace(1) %from
  %term = sitofp i64 %word to double
  %more = fadd double %term, %sum
  %next = add nuw nsw i64 %at, 1
  %again = icmp slt i64 %next, %count
  br i1 %again, label %step, label %done
done:
  %to = getelementptr double, ptr addrspace(1) %out, i32 %group
  store double %more, ptr addrspace(1) %to
  ret void
}
