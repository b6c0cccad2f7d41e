; A histogram in shared memory that is added to a global one, and updates of 64 bits.

@bins = internal addrspace(3) global [64 x i32] undef, align 4

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)
declare void @gridlift.barrier() convergent

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="64" {
entry:
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  %mine = getelementptr i32, ptr addrspace(3) @bins, i32 %local
  store i32 0, ptr addrspace(3) %mine
  call void @gridlift.barrier()
  %from = getelementptr [64 x i64], ptr addrspace(1) %in, i32 %group, i32 %local
  %word = load i64, ptr addrspace(1) %from
  %bin = lshr i64 %word, 58
  %bin.at = getelementptr i32, ptr addrspace(3) @bins, i64 %bin
  atomicrmw add ptr addrspace(3) %bin.at, i32 1 monotonic
  call void @gridlift.barrier()
  %count = load i32, ptr addrspace(3) %mine
  %total.at = getelementptr i32, ptr addrspace(1) %out, i32 %local
  atomicrmw add ptr addrspace(1) %total.at, i32 %count monotonic
  %least = getelementptr i64, ptr addrspace(1) %out, i64 40
  %most = getelementptr i64, ptr addrspace(1) %out, i64 41
  %parity = getelementptr i64, ptr addrspace(1) %out, i64 42
  %sum = getelementptr i64, ptr addrspace(1) %out, i64 43
  atomicrmw min ptr addrspace(1) %least, i64 %word monotonic
  atomicrmw umax ptr addrspace(1) %most, i64 %word monotonic
  atomicrmw xor ptr addrspace(1) %parity, i64 %word seq_cst
  br label %retry
retry:
  %old = load atomic i64, ptr addrspace(1) %sum monotonic, align 8
  %new = add i64 %old, %word
  %result = cmpxchg ptr addrspace(1) %sum, i64 %old, i64 %new monotonic monotonic
  %swapped = extractvalue { i64, i1 } %result, 1
  br i1 %swapped, label %done, label %retry
done:
  ret void
}
